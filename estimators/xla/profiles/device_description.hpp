#pragma once

#include "vcost/target.hpp"

#include <string>

namespace vcost::xla {

/// A built-in target, a target file or a device description, whichever this names.
[[nodiscard]] Target loadTargetOrDevice(const std::string& nameOrPath);

} // namespace vcost::xla
