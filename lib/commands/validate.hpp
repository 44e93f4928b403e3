#pragma once

#include "calibration/validation.hpp"

#include <string>

namespace vcost::commands {

/// The errors of each family, then its worst cases. Failures and warnings are left to the caller.
[[nodiscard]] std::string validationText(const calibration::Validation& validation);
[[nodiscard]] std::string validationJson(const calibration::Validation& validation);

} // namespace vcost::commands
