#include "commands/validate.hpp"

#include "commands/profiler_report.hpp"
#include "commands/spellers.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "io/query.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

namespace vcost::commands {
namespace {

using calibration::ErrorStatistics;
using calibration::ValidatedCase;

constexpr std::size_t kWorstCasesShown = 3;

/// The cases with the largest errors, leaving out any that are exact.
std::span<const ValidatedCase> worstCasesOf(const calibration::FamilyAccuracy& family) {
  std::size_t count = std::min(kWorstCasesShown, family.cases.size());
  while (count != 0 && family.cases[count - 1].error == 0) {
    --count;
  }
  return std::span(family.cases).first(count);
}

std::string signedPercent(double fraction) {
  return (fraction > 0 ? "+" : "") + render::percent(fraction);
}

std::vector<std::string> accuracyRow(const std::string& name, const std::string& modules,
                                     const ErrorStatistics& errors) {
  return {name,
          modules,
          std::to_string(errors.count),
          render::percent(errors.median),
          render::percent(errors.percentile90),
          render::percent(errors.worst),
          signedPercent(errors.bias)};
}

bool isOfSeveralFiles(const calibration::Validation& validation) {
  std::set<std::string_view> files;
  for (const auto& [name, family] : validation.families) {
    for (const ValidatedCase& each : family.cases) {
      files.insert(each.measured.file);
    }
  }
  return files.size() > 1;
}

/// Both times are in the unit that the measurement was given in.
std::vector<std::string> worstRow(const ValidatedCase& each, bool namesFile) {
  const calibration::Measurement& measured = each.measured;
  std::vector<std::string> row{
      fmt::format("{}{}", namesFile ? measured.file + ':' : "", measured.line),
      fmt::format("{}", measured.cycles), std::to_string(each.estimated.cycles),
      signedPercent(each.error), measured.vertex};
  if (measured.seconds) {
    row[1] = render::withPrefix(*measured.seconds, "s");
    row[2] = render::withPrefix(each.estimated.seconds(measured.target), "s");
  }
  return row;
}

void writeStatistics(io::JsonWriter& json, const ErrorStatistics& errors) {
  json.member("count", errors.count)
      .member("medianPercent", 100 * errors.median)
      .member("p90Percent", 100 * errors.percentile90)
      .member("worstPercent", 100 * errors.worst)
      .member("biasPercent", 100 * errors.bias);
}

void writeValidatedCase(io::JsonWriter& json, const ValidatedCase& each) {
  json.beginObject().member("line", each.measured.line).member("vertex", each.measured.vertex);
  json.member("target", each.measured.target.name()).member("fields", each.measured.fields);
  json.member("measured", each.measured.cycles).member("estimated", each.estimated.cycles);
  if (each.measured.seconds) {
    json.member("measuredSeconds", *each.measured.seconds)
        .member("estimatedSeconds", each.estimated.seconds(each.measured.target));
  }
  json.member("errorPercent", 100 * each.error).member("file", each.measured.file).endObject();
}

/// A fault of the target is the same for every row, so it is said once.
std::vector<std::string> failureMessages(const calibration::Validation& validation) {
  std::vector<std::string> messages;
  std::set<std::string> targetFaults;
  for (const auto& [measured, error] : validation.failures) {
    const std::string text = error.text(spellAsFlags);
    const bool isOfTarget =
        error.code() == ErrorCode::WrongTarget || error.code() == ErrorCode::BadTarget;
    if (!isOfTarget || targetFaults.insert(text).second) {
      messages.push_back(fmt::format("{}: {}", measured.place(), text));
    }
  }
  return messages;
}

} // namespace

double parseTolerance(std::string_view percent) {
  std::string_view digits = trimmed(percent);
  digits.remove_suffix(digits.ends_with('%') ? 1 : 0);
  const std::optional<ValueView> number = io::parseNumber(trimmed(digits));
  if (!number || number->real() < 0) {
    throw Error(ErrorCode::BadInput,
                fmt::format("--max-error is {}, but it must be a percentage, such as 5 or 0.5%",
                            inQuotes(percent)));
  }
  return number->real() / 100;
}

ValidateResult validate(const ValidateRequest& request, const Registry& registry,
                        io::TargetChooser& targets) {
  std::vector<std::string> leftOut;
  std::vector<calibration::trace::Summary> traces;
  ValidateResult result{
      calibration::validate(registry,
                            calibration::readMeasurements(request.files, registry, targets,
                                                          &leftOut, &traces, request.text),
                            request.strict)};
  calibration::Validation& validation = result.validation;
  validation.traces = std::move(traces);
  validation.warnings.insert(validation.warnings.begin(), leftOut.begin(), leftOut.end());
  result.errors = failureMessages(validation);
  if (const std::size_t failed = validation.failures.size(); failed != 0) {
    result.errors.push_back(fmt::format("{} of {} measurements have no estimate", failed,
                                        validation.overall.count + failed));
  }
  if (const std::size_t beyond = validation.countBeyond(request.tolerance); beyond != 0) {
    result.errors.push_back(fmt::format("{} of {} estimates are off by more than {:g}%", beyond,
                                        validation.overall.count, 100 * request.tolerance));
  }
  return result;
}

std::string validationText(const calibration::Validation& validation) {
  if (validation.families.empty()) {
    return {};
  }
  render::Table summary("ll");
  summary.add({"family", "module", "count", "median", "90th", "worst", "bias"});
  const bool namesFiles = isOfSeveralFiles(validation);
  render::Table worst("rrrrl", 2);
  worst.add({"line", "measured", "estimated", "error", "vertex"});
  for (const auto& [name, family] : validation.families) {
    summary.add(accuracyRow(name, join(family.modules, ", "), family.errors));
    for (const ValidatedCase& each : worstCasesOf(family)) {
      worst.add(worstRow(each, namesFiles));
    }
  }
  if (validation.families.size() > 1) {
    summary.add(accuracyRow("all", "", validation.overall));
  }
  return summary.text() + (validation.overall.worst == 0 ? "" : "\nWorst cases\n" + worst.text()) +
         profilerText(validation.traces);
}

std::string validationJson(const calibration::Validation& validation) {
  return io::jsonLine([&](io::JsonWriter& json) {
    writeStatistics(json.beginObject(), validation.overall);
    json.key("families").beginArray();
    for (const auto& [name, family] : validation.families) {
      json.beginObject().member("family", name).array("modules", family.modules);
      writeStatistics(json, family.errors);
      json.key("worstCases").beginArray();
      for (const ValidatedCase& each : worstCasesOf(family)) {
        writeValidatedCase(json, each);
      }
      json.endArray().endObject();
    }
    json.endArray().key("failures").beginArray();
    for (const auto& [measured, error] : validation.failures) {
      io::writeError(json.beginObject(), error, measured.line, spellAsFlags);
      json.member("file", measured.file).endObject();
    }
    json.endArray().array("warnings", validation.warnings);
    writeProfilerTraces(json, validation.traces);
    json.endObject();
  });
}

} // namespace vcost::commands
