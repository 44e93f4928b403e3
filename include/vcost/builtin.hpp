#pragma once

#include "vcost/modules/xla.hpp"
#include "vcost/registry.hpp"

namespace vcost {

/// A registry with every module that ships with vcost; `profiles` are for the xla module. Link
/// `vcost::builtin`.
[[nodiscard]] Registry builtinRegistry(const xla::Profiles& profiles = {});

} // namespace vcost
