#pragma once

#include "vcost/registry.hpp"

namespace vcost {

/// A registry with every module that ships with vcost. Link `vcost::builtin`.
[[nodiscard]] Registry builtinRegistry();

} // namespace vcost
