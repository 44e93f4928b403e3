#pragma once

#include "vcost/value.hpp"

#include <optional>
#include <string_view>

namespace vcost::io {

/// Reads a number in which `decimalMark` is '.' or ','. The other of the two, a space or an
/// apostrophe may separate thousands. Nothing if `text` is not a number by that rule.
[[nodiscard]] std::optional<ValueView> parseWrittenNumber(std::string_view text, char decimalMark);

} // namespace vcost::io
