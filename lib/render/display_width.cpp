#include "render/display_width.hpp"

#include "io/encoding.hpp"

#include <algorithm>
#include <clocale>
#include <cwchar>

namespace vcost::render {
namespace {

/// The C library knows the width of every character, but only in a locale of UTF-8.
std::size_t widthOfCharacter(std::string_view sequence) {
  static auto* const kUtf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (kUtf8 == nullptr) {
    return 1;
  }
  auto* const usual = ::uselocale(kUtf8); // It affects this thread alone.
  std::mbstate_t state{};
  wchar_t character = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it is safe with a state of its own
  const std::size_t read = std::mbrtowc(&character, sequence.data(), sequence.size(), &state);
  const int width = read == sequence.size() ? ::wcwidth(character) : -1;
  ::uselocale(usual);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

} // namespace

std::size_t displayWidth(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const std::size_t length = std::max<std::size_t>(io::utf8SequenceLength(text), 1);
    width += length == 1 ? 1 : widthOfCharacter(text.substr(0, length));
    text.remove_prefix(length);
  }
  return width;
}

} // namespace vcost::render
