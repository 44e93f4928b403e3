#pragma once

#include "query/measurements.hpp"
#include "query/vertex_speller.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost::query {

/// Reads measurements from CSV. Errors name the line, and `leftOut` gains the reason for each
/// column or row that is not used.
[[nodiscard]] std::vector<Measurement> readMeasurementTable(std::string_view text,
                                                            VertexSpeller& vertices,
                                                            TargetChooser& targets,
                                                            std::vector<std::string>& leftOut);

} // namespace vcost::query
