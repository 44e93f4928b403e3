#include "commands/fit.hpp"

#include "core/text.hpp"
#include "render/table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::commands {

calibration::Fits fit(const FitRequest& request, const Registry& registry,
                      io::TargetChooser& targets) {
  std::vector<std::string> leftOut;
  const std::vector<calibration::Measurement> measurements = calibration::readMeasurements(
      request.files, registry, targets, &leftOut, nullptr, request.text);
  if (request.onLeftOut) {
    std::for_each(leftOut.begin(), leftOut.end(), request.onLeftOut);
  }
  return calibration::fitMeasurements(measurements, registry, request.onProgress);
}

std::string fitsJson(const calibration::Fits& fits) {
  return io::jsonLine([&](io::JsonWriter& json) { formula::writeEntries(json, fits.entries); });
}

std::string fitsText(const calibration::Fits& fits) {
  std::vector<std::string> paragraphs;
  for (const formula::Entry& entry : fits.entries) {
    render::Table table("lw", 2);
    table.add({"cycles", entry.cycles.text()});
    if (entry.fallback) {
      table.add({"fallback", entry.fallback->text()});
    }
    if (entry.error) {
      table.add({"error", fmt::format("{} on {} rows", entry.error->text(), entry.error->rows)});
    }
    if (entry.heldOutError) {
      table.add({"held out", entry.heldOutError->text() + " on rows that the search had not seen"});
    }
    std::vector<std::string> varied;
    for (const formula::Range& range : entry.ranges) {
      if (range.least != range.most) {
        varied.push_back(
            fmt::format("{} from {} to {}", range.quantity.text(), range.least, range.most));
      }
    }
    if (!varied.empty()) {
      table.add({"measured", join(varied, ", ")});
    }
    paragraphs.push_back(printable(entry.vertex) + '\n' + table.text());
  }
  return join(paragraphs, "\n");
}

} // namespace vcost::commands
