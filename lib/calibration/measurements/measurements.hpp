#pragma once

#include "calibration/trace/summary.hpp"
#include "io/target_chooser.hpp"
#include "vcost/registry.hpp"

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace vcost::calibration {

/// A query, and the cycles that it was seen to take.
struct Measurement {
  std::string vertex; ///< Spelled alike in all the files. The registry need not have it.
  Fields fields;
  Target target;
  double cycles; ///< Above zero, in the unit of the vertex's estimates.
  std::size_t line;
  std::string file{}; ///< As messages call it.
  /// The time as it was given, if the cycles were worked out from one.
  std::optional<double> seconds{};
  /// False for a traced kernel that is slow through PyTorch's fault, and not the card's.
  bool calibrates = true;

  /// "runs.csv: line 5".
  [[nodiscard]] std::string place() const;
};

/// Reads CSV, JSON Lines queries with "expect", or a profiler's trace (docs/formats.md). The result
/// is never empty. Errors name the file and the line. `warnings` gains the reason for each column
/// or row that was left out, which the user should see, and `traces` a summary of each trace.
/// `text` is read as one more file, called "the rows".
[[nodiscard]] std::vector<Measurement>
readMeasurements(const std::vector<std::string>& paths, const Registry& registry,
                 io::TargetChooser& targets, std::vector<std::string>* warnings = nullptr,
                 std::vector<trace::Summary>* traces = nullptr, std::string_view text = {});

/// The same, less the rows that do not calibrate a card.
[[nodiscard]] std::vector<Measurement>
readCalibrationRows(const std::vector<std::string>& paths, const Registry& registry,
                    io::TargetChooser& targets, std::vector<std::string>& warnings,
                    std::vector<trace::Summary>& traces, std::string_view text);

[[nodiscard]] inline std::vector<Measurement>
readMeasurements(const std::string& path, const Registry& registry, io::TargetChooser& targets,
                 std::vector<std::string>* warnings = nullptr) {
  return readMeasurements(std::vector{path}, registry, targets, warnings);
}

} // namespace vcost::calibration
