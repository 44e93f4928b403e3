#pragma once

#include "formula/estimator_file.hpp"

#include <string>
#include <vector>

namespace vcost::commands {

/// Each vertex's formula, its error and the range of what was varied.
[[nodiscard]] std::string fitsText(const std::vector<formula::Entry>& entries);

} // namespace vcost::commands
