#pragma once

#include "calibration/measurements/measurements.hpp"
#include "calibration/measurements/vertex_speller.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost::calibration {

/// Reads measurements from CSV. Errors name the line, and `leftOut` gains the reason for each
/// column or row that is not used.
[[nodiscard]] std::vector<Measurement> readMeasurementTable(std::string_view text,
                                                            VertexSpeller& vertices,
                                                            io::TargetChooser& targets,
                                                            std::vector<std::string>& leftOut);

} // namespace vcost::calibration
