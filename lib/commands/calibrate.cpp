#include "commands/calibrate.hpp"

#include "core/text.hpp"
#include "io/json_writer.hpp"
#include "io/target_file.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace vcost::commands {
namespace {

using calibration::CalibratedSet;
using calibration::lastWordOf;

constexpr std::size_t kMostFolds = 20;
constexpr double kMostPlausibleError = 0.5;

std::optional<std::string> warningOf(const CalibratedSet& set) {
  if (set.numbers.empty()) {
    return fmt::format("{} has too few rows ({}; a fit needs {}), so it keeps its prior",
                       lastWordOf(set.key), set.before.count, calibration::kFewestRowsOfSet);
  }
  if (set.fitted.median > kMostPlausibleError) {
    return fmt::format("no numbers bring {} near its rows, which are {} than this card can "
                       "explain; check their unit, and the card",
                       lastWordOf(set.key), set.fitted.bias > 0 ? "quicker" : "slower");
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

void writeErrors(io::JsonWriter& json, std::string_view name,
                 const calibration::ErrorStatistics& errors) {
  json.key(name).beginObject().member("medianPercent", 100 * errors.median);
  json.member("p90Percent", 100 * errors.percentile90).endObject();
}

} // namespace

calibration::Calibration calibrate(const CalibrateRequest& request, const Registry& registry,
                                   io::TargetChooser& targets) {
  if (request.options.folds == 1 || request.options.folds > kMostFolds) {
    throw Error(
        ErrorCode::BadInput,
        fmt::format("--folds must be from 2 to {}, or 0 for no cross-validation", kMostFolds));
  }
  std::vector<std::string> leftOut;
  const std::vector<calibration::Measurement> rows =
      calibration::readMeasurements(request.files, registry, targets, &leftOut);
  if (request.onLeftOut) {
    std::ranges::for_each(leftOut, request.onLeftOut);
  }
  const Target card = request.isTargetGiven ? targets.fallback() : rows.at(0).target;
  calibration::Calibration result = calibration::calibrate(registry, card, rows, request.options);
  for (const CalibratedSet& set : result.sets) {
    if (const std::optional<std::string> warning = warningOf(set)) {
      result.warnings.push_back(*warning);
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
                     isValidated ? " Those after are cross-validated." : "");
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
    json.endArray().array("warnings", calibration.warnings).endObject();
  });
}

std::string calibratedTargetFile(const calibration::Calibration& calibration,
                                 const std::string& source) {
  return io::indented([&](io::JsonWriter& json) {
    io::writeDerivedTarget(json, calibration.target, "Calibrated by vcost on " + source);
  });
}

} // namespace vcost::commands
