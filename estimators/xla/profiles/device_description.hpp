#pragma once

#include "vcost/registry.hpp"
#include "vcost/target.hpp"

#include <string>

namespace vcost::xla {

/// A named target, a target file or a device description, whichever this names.
[[nodiscard]] Target loadTargetOrDevice(const Registry& registry, const std::string& nameOrPath);

} // namespace vcost::xla
