#pragma once

#include "calibration/trace/summary.hpp"
#include "io/json_writer.hpp"

#include <span>
#include <string>

namespace vcost::commands {

/// For each profiler trace: the share of its time that was covered, the kernels that were slowest
/// against their estimates, and what was not covered. It follows another report.
[[nodiscard]] std::string profilerText(std::span<const calibration::trace::Summary> traces);
/// The same in full, as the member "traces", if there are any.
void writeProfilerTraces(io::JsonWriter& json, std::span<const calibration::trace::Summary> traces);

} // namespace vcost::commands
