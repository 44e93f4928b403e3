#pragma once

#include "xla/tables.hpp"

#include <vector>

namespace vcost::xla {

/// The op figures that need no file.
[[nodiscard]] std::vector<OpRow> builtinOpRows();

} // namespace vcost::xla
