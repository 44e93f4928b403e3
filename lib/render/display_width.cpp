#include "render/display_width.hpp"

#include <utf8proc.h>

#include <algorithm>

namespace vcost::render {

std::size_t displayWidth(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
    return text.size();
  }
  std::size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                         static_cast<utf8proc_ssize_t>(text.size()), &character);
    width += length > 1 ? static_cast<std::size_t>(utf8proc_charwidth(character)) : 1;
    text.remove_prefix(length > 1 ? static_cast<std::size_t>(length) : 1);
  }
  return width;
}

} // namespace vcost::render
