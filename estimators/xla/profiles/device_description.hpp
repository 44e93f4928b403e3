#pragma once

#include "vcost/target.hpp"

#include <string>

namespace vcost::xla {

/// Whether `path` is a regular file that holds something other than JSON.
[[nodiscard]] bool mayDescribeDevice(const std::string& path);

/// A built-in target, a target file or a device description, whichever this names.
[[nodiscard]] Target loadTargetOrDevice(const std::string& nameOrPath);

} // namespace vcost::xla
