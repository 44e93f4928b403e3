#pragma once

// Reads what torch.profiler writes as measurements (docs/formats.md).

#include "calibration/measurements/measurements.hpp"
#include "calibration/measurements/unpacked_file.hpp"
#include "calibration/trace/summary.hpp"

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::calibration::trace {

/// Unpacked.
inline constexpr std::size_t kLargestTrace = std::size_t{1} << 31;
/// How much of a file `looksLikeTrace` needs.
inline constexpr std::size_t kLookahead = std::size_t{1} << 20;

[[nodiscard]] bool looksLikeTrace(std::string_view start);

/// One measurement for each distinct query, and never none. The target is the chooser's if it was
/// given one, and otherwise the trace's card. Fills all of `summary` but its file.
[[nodiscard]] std::vector<Measurement> readTrace(UnpackedFile& file, const Registry& registry,
                                                 io::TargetChooser& targets, Summary& summary,
                                                 std::vector<std::string>& warnings);

} // namespace vcost::calibration::trace
