#include "commands/calibrate.hpp"

#include "commands/peak.hpp"
#include "commands/profiler_report.hpp"
#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "io/query.hpp"
#include "io/target_file.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <utility>

namespace vcost::commands {
namespace {

using calibration::CalibratedSet;
using calibration::lastWordOf;

constexpr std::size_t kMostFolds = 20;
constexpr std::size_t kMostRowsNamed = 8;

/// The unit in which times that are `slowdown` times too long were probably written.
std::optional<std::string_view> likelyUnit(double slowdown) {
  constexpr auto kUnits = std::to_array<std::pair<double, std::string_view>>(
      {{1e3, "milliseconds"}, {1e6, "microseconds"}, {1e9, "nanoseconds or cycles"}});
  for (const auto& [factor, unit] : kUnits) {
    if (std::abs(std::log10(slowdown / factor)) < 1) {
      return unit;
    }
  }
  return std::nullopt;
}

/// The numbers whose fit ended at a bound of their range, with their values.
std::string numbersAtBounds(const CalibratedSet& set) {
  std::vector<std::string> stopped;
  for (const CalibratedSet::Number& number : set.numbers) {
    if (number.isAtLimit) {
      stopped.push_back(fmt::format("{} ({})", number.key, number.value));
    }
  }
  return join(stopped, " and ");
}

/// Why the rows of a set cannot be timings of this card.
std::optional<std::string> refusalOf(const CalibratedSet& set) {
  if (set.numbers.empty() || set.fitted.median <= kMostPlausibleError) {
    return std::nullopt;
  }
  const bool isSlower = set.slowdown > 1;
  const std::optional<std::string_view> unit = likelyUnit(set.slowdown);
  const std::string stopped = numbersAtBounds(set);
  return fmt::format(
      "no numbers bring {} near its rows, whose median is {:.4g} times {} than this machine's "
      "estimate; {}",
      lastWordOf(set.key), isSlower ? set.slowdown : 1 / set.slowdown,
      isSlower ? "slower" : "quicker",
      unit ? fmt::format("they look like {}, but the unit must be seconds", *unit)
           : "check their unit, their sizes and the machine" +
                 (stopped.empty() ? "" : ", and the range of " + stopped));
}

/// The row's flops a second over the peak; 0 if that is unknown, or the method may pass it.
double measuredShareOfPeak(const calibration::Measurement& row, const Registry& registry) {
  const VertexType vertex = registry.resolve(row.vertex);
  const Result result = vertex.estimate(row.fields, row.target);
  const std::optional<Peak> peak = peakFor(vertex, result, row.target);
  const double share = peak ? io::flopsPerCycle(result, row.target) / peak->flopsPerCycle : 0;
  return share > 1 ? 0 : share * static_cast<double>(result.cycles) / row.cycles;
}

/// Names the rows of a set that are quicker than the card's peak allows, the worst first.
std::optional<std::string> peakWarningOf(const CalibratedSet& set,
                                         const std::vector<calibration::Measurement>& rows,
                                         const Registry& registry) {
  constexpr double kClockSlack = 1.05;
  std::vector<std::pair<double, std::size_t>> above;
  for (const std::size_t row : set.rows) {
    if (const double share = measuredShareOfPeak(rows[row], registry); share > kClockSlack) {
      above.emplace_back(share, row);
    }
  }
  if (above.empty()) {
    return std::nullopt;
  }
  std::ranges::sort(above, std::greater());
  std::vector<std::string> named;
  for (const auto& [share, row] : std::span(above).first(std::min(above.size(), kMostRowsNamed))) {
    named.push_back(fmt::format("{} ({:.0f}%)", rows[row].place(), 100 * share));
  }
  return fmt::format("{} of the {} rows of {} beat the machine's peak rate, so check their sizes, "
                     "their type and the machine: {}{}",
                     above.size(), set.rows.size(), lastWordOf(set.key), join(named, ", "),
                     above.size() > named.size() ? ", and others" : "");
}

std::optional<std::string> warningOf(const CalibratedSet& set) {
  if (set.numbers.empty()) {
    return fmt::format("{} has too few rows ({}; a fit needs {}), so it keeps its prior",
                       lastWordOf(set.key), set.before.count, calibration::kFewestRowsOfSet);
  }
  if (const std::string stopped = numbersAtBounds(set); !stopped.empty()) {
    return fmt::format(
        "the rows need a value beyond the range of {}, so the other numbers of {} "
        "may be off{}; check the timings and the target, or widen a range of your own",
        stopped, lastWordOf(set.key), set.isStopped ? ", and its results are rough" : "");
  }
  if (set.after && set.after->median > set.before.median &&
      set.after->percentile90 > set.before.percentile90) {
    return fmt::format("the fit of {} does no better than its prior on rows that it did not see",
                       lastWordOf(set.key));
  }
  return std::nullopt;
}

std::string errorsText(const calibration::ErrorStatistics& errors) {
  return fmt::format("{} / {}", render::percent(errors.median),
                     render::percent(errors.percentile90));
}

} // namespace

void writeErrors(io::JsonWriter& json, std::string_view name,
                 const calibration::ErrorStatistics& errors) {
  json.key(name).beginObject().member("medianPercent", 100 * errors.median);
  json.member("p90Percent", 100 * errors.percentile90).endObject();
}

calibration::Calibration calibrate(const CalibrateRequest& request, const Registry& registry,
                                   io::TargetChooser& targets) {
  if (request.options.folds == 1 || request.options.folds > kMostFolds) {
    throw Error(
        ErrorCode::BadInput,
        Message{Hint{"folds"},
                fmt::format(" must be from 2 to {}, or 0 for no cross-validation", kMostFolds)});
  }
  std::vector<std::string> leftOut;
  std::vector<calibration::trace::Summary> traces;
  const std::vector<calibration::Measurement> rows = calibration::readCalibrationRows(
      request.files, registry, targets, leftOut, traces, request.text);
  if (request.onLeftOut) {
    std::ranges::for_each(leftOut, request.onLeftOut);
  }
  const Target card = request.isTargetGiven ? targets.fallback() : rows.at(0).target;
  calibration::Calibration result = calibration::calibrate(registry, card, rows, request.options);
  result.traces = std::move(traces);
  for (const CalibratedSet& set : result.sets) {
    const std::optional<std::string> abovePeak = peakWarningOf(set, rows, registry);
    if (const std::optional<std::string> refusal = refusalOf(set)) {
      throw Error(ErrorCode::BadInput, *refusal + (abovePeak ? "; " + *abovePeak : ""));
    }
    for (const std::optional<std::string>& warning : {abovePeak, warningOf(set)}) {
      if (warning) {
        result.warnings.push_back(*warning);
      }
    }
  }
  return result;
}

std::string calibrationText(const calibration::Calibration& calibration) {
  render::Table table("lrrrw");
  table.add({"set", "rows", "before", "after", "too few rows, so kept at the prior"});
  bool isValidated = false;
  for (const CalibratedSet& set : calibration.sets) {
    std::vector<std::string> kept;
    for (const CalibratedSet::Number& number : set.numbers) {
      if (number.isKept) {
        kept.push_back(lastWordOf(number.key));
      }
    }
    isValidated = isValidated || set.after.has_value();
    table.add({lastWordOf(set.key), std::to_string(set.before.count), errorsText(set.before),
               set.after ? errorsText(*set.after) : "",
               set.numbers.empty() ? "all" : join(kept, ", ")});
  }
  return fmt::format("{}\nErrors on {} are the median / the 90th percentile.{}\n", table.text(),
                     printable(calibration.target.name()),
                     isValidated ? " Those after are cross-validated." : "") +
         profilerText(calibration.traces);
}

std::string calibrationJson(const calibration::Calibration& calibration) {
  return io::jsonLine([&](io::JsonWriter& json) {
    json.beginObject().member("target", calibration.target.name()).key("sets").beginArray();
    for (const CalibratedSet& set : calibration.sets) {
      json.beginObject().member("set", lastWordOf(set.key)).member("rows", set.before.count);
      writeErrors(json, "before", set.before);
      if (set.after) {
        writeErrors(json, "after", *set.after);
      }
      json.key("numbers").beginArray();
      for (const CalibratedSet::Number& number : set.numbers) {
        json.beginObject().member("key", number.key).member("prior", number.prior);
        json.member("value", number.value).member("kept", number.isKept).endObject();
      }
      json.endArray().endObject();
    }
    json.endArray().array("warnings", calibration.warnings);
    writeProfilerTraces(json, calibration.traces);
    json.endObject();
  });
}

std::string calibratedTargetFile(const calibration::Calibration& calibration,
                                 const std::string& source) {
  return io::indented([&](io::JsonWriter& json) {
    io::writeDerivedTarget(json, calibration.target, "Calibrated by vcost on " + source);
  });
}

} // namespace vcost::commands
