#pragma once

#include <string>

namespace vcost::xla {

/// Whether `path` is a regular file that holds something other than JSON.
[[nodiscard]] bool mayDescribeDevice(const std::string& path);

} // namespace vcost::xla
