#pragma once

#include "query/validation.hpp"

#include <string>

namespace vcost::report {

/// The errors of each family, then its worst cases. Failures and warnings are left to the caller.
[[nodiscard]] std::string validationText(const query::Validation& validation);
[[nodiscard]] std::string validationJson(const query::Validation& validation);

} // namespace vcost::report
