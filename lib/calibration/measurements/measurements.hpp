#pragma once

#include "io/target_chooser.hpp"
#include "vcost/registry.hpp"

#include <cstddef>
#include <string>
#include <vector>

namespace vcost::calibration {

/// A query, and the cycles that it was seen to take.
struct Measurement {
  std::string vertex; ///< Spelled alike in all of a file. The registry need not have it.
  Fields fields;
  Target target;
  double cycles; ///< Above zero, in the unit of the vertex's estimates.
  std::size_t line;
};

/// Whether relative errors on so many cycles, and their squares, are finite.
[[nodiscard]] inline bool isMeasurable(double cycles) { return cycles >= 1e-6 && cycles <= 0x1p64; }
inline constexpr std::string_view kMeasurableCycles = "a number above zero, from 1e-6 to 2^64";

/// Reads CSV, or JSON Lines queries with "expect.cycles" (docs/formats.md). The result is never
/// empty. Errors name the file and the line. `warnings` gains the reason for each column or row
/// that was left out, which the user should see.
[[nodiscard]] std::vector<Measurement>
readMeasurements(const std::string& path, const Registry& registry, io::TargetChooser& targets,
                 std::vector<std::string>* warnings = nullptr);

/// What messages call the file at `path`.
[[nodiscard]] std::string sourceName(const std::string& path);

} // namespace vcost::calibration
