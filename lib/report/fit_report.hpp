#pragma once

#include "fit/estimator_file.hpp"

#include <string>
#include <vector>

namespace vcost::report {

/// Each vertex's formula, its error and the range of what was varied.
[[nodiscard]] std::string fitsText(const std::vector<fit::Entry>& entries);

} // namespace vcost::report
