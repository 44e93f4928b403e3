#pragma once

#include "vcost/message.hpp"

#include <string_view>

namespace vcost {

/// How a language writes the entries of a map. "{}" stands for each part.
struct Literals {
  std::string_view entry; ///< A quoted key, and its value.
  std::string_view list;  ///< Numbers with commas between them.
};

/// The entries of `hint`, with commas between them.
[[nodiscard]] std::string entriesOf(const Hint& hint, const Literals& literals);

} // namespace vcost
