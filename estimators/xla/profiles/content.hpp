#pragma once

#include <string>
#include <string_view>

namespace vcost::xla {

/// A file of XLA's, before it is parsed.
struct Content {
  bool isBinary = false;
  /// Text is UTF-8. Of a C++ header it is what the raw strings hold, on the lines where it stood.
  std::string data;
};

[[nodiscard]] Content contentOf(std::string bytes);
/// The same for the first bytes of a file, with any C++ left in.
[[nodiscard]] Content openingOf(std::string_view bytes);

} // namespace vcost::xla
