#include "render/markup.hpp"

#include "core/text.hpp"
#include "io/encoding.hpp"

#include <algorithm>

namespace vcost::render {

std::string escapeMarkup(std::string_view text) {
  const std::string visible = printable(text);
  std::string escaped;
  for (std::string_view rest = visible; !rest.empty();) {
    const std::size_t length = io::utf8SequenceLength(rest);
    if (length == 0) {
      escaped += "&#xfffd;";
    } else if (std::string_view("&<>\"'").find(rest[0]) != std::string_view::npos) {
      escaped.append("&#").append(std::to_string(rest[0])) += ';';
    } else {
      escaped += rest.substr(0, length);
    }
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return escaped;
}

} // namespace vcost::render
