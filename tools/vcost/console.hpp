#pragma once

#include <string_view>

namespace vcost::cli {

/// Writes to standard output at once. Throws Io if that fails.
void print(std::string_view text);

/// Writes "vcost: `kind`: `message`" to standard error.
void printMessage(std::string_view kind, std::string_view message) noexcept;

} // namespace vcost::cli
