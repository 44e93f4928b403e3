#include "xla/profiles/content.hpp"

#include "io/encoding.hpp"
#include "xla/profiles/record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

namespace vcost::xla {
namespace {

/// The tags and lengths of a binary message include control characters from its first bytes.
bool startsAsBinary(std::string_view bytes) {
  const std::string start = io::decodeText(bytes.substr(0, 256));
  return std::any_of(start.begin(), start.end(), [](unsigned char letter) {
    return letter < ' ' && (letter < '\t' || letter > '\r');
  });
}

struct RawString {
  std::size_t start = std::string_view::npos;
  std::string closer;
};

RawString nextRawString(std::string_view text, std::size_t from) {
  constexpr std::size_t kLongestDelimiter = 16;
  for (; (from = text.find("R\"", from)) != std::string_view::npos; from += 2) {
    const std::string_view rest = text.substr(from + 2, kLongestDelimiter + 1);
    const std::size_t length = rest.find_first_of("(\"\\ \n");
    const bool startsWord =
        from == 0 || std::string_view(" \t\n=({").find(text[from - 1]) != std::string_view::npos;
    if (startsWord && length != std::string_view::npos && rest[length] == '(') {
      return {from + 3 + length, fmt::format("){}\"", rest.substr(0, length))};
    }
  }
  return {};
}

std::size_t lineEnds(std::string_view text) {
  return static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

std::string withoutCpp(std::string_view text) {
  std::string inner;
  std::size_t done = 0;
  for (RawString raw; (raw = nextRawString(text, done)).start != std::string_view::npos;) {
    const std::size_t end = text.find(raw.closer, raw.start);
    if (end == std::string_view::npos) {
      rejectProfile(fmt::format("line {}: the file ends inside the C++ string that starts on line "
                                "{}; it may be truncated",
                                lineEnds(text.substr(0, text.size() - 1)) + 1,
                                lineEnds(text.substr(0, raw.start)) + 1));
    }
    inner.append(lineEnds(text.substr(done, raw.start - done)), '\n');
    inner += text.substr(raw.start, end - raw.start);
    done = end + raw.closer.size();
  }
  return done == 0 ? std::string(text) : inner;
}

} // namespace

Content contentOf(std::string bytes) {
  if (startsAsBinary(bytes)) {
    return {true, std::move(bytes)};
  }
  return {false, withoutCpp(io::decodeText(bytes))};
}

Content openingOf(std::string_view bytes) { return {startsAsBinary(bytes), io::decodeText(bytes)}; }

} // namespace vcost::xla
