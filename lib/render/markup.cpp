#include "render/markup.hpp"

#include "core/text.hpp"

namespace vcost::render {

std::string escapeMarkup(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      escaped.append("&#").append(std::to_string(letter)) += ';';
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

} // namespace vcost::render
