#pragma once

#include "xla/tables.hpp"

#include <string>
#include <vector>

namespace vcost::cli {

// Each of `only` is a device to show, or an opcode or type that a row must have. Rows that a later
// one overrides are left out.

/// A table for each kind of work, with a column for each device.
[[nodiscard]] std::string profilesText(const xla::Tables& tables,
                                       const std::vector<std::string>& only);
[[nodiscard]] std::string profilesJson(const xla::Tables& tables,
                                       const std::vector<std::string>& only);

} // namespace vcost::cli
