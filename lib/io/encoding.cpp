#include "io/encoding.hpp"

#include <boost/locale/utf.hpp>

#include <algorithm>
#include <iterator>
#include <utility>

namespace vcost::io {
namespace {

namespace utf = boost::locale::utf;
using Utf8 = utf::utf_traits<char>;
using Utf16 = utf::utf_traits<char16_t>;

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
constexpr utf::code_point kReplacement = 0xfffd;

bool isAscii(char byte) { return (byte & 0x80) == 0; }

bool isUtf8(std::string_view text) {
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = isAscii(text.front()) ? 1 : utf8SequenceLength(text);
    if (length == 0) {
      return false;
    }
  }
  return true;
}

} // namespace

std::size_t utf8SequenceLength(std::string_view text) {
  const char* end = text.data();
  const utf::code_point point = Utf8::decode(end, text.data() + text.size());
  return utf::is_valid_codepoint(point) ? static_cast<std::size_t>(end - text.data()) : 0;
}

void TextDecoder::decode(std::string_view bytes, std::string& out) {
  if (encoding_ == Encoding::Utf8) {
    out += bytes;
    return;
  }
  held_ += bytes;
  if (encoding_ == Encoding::Unknown && held_.size() >= kUtf8Mark.size()) {
    detect();
  }
  drain(out);
}

void TextDecoder::finish(std::string& out) {
  if (encoding_ == Encoding::Unknown) {
    detect();
    drain(out);
  }
  if (!held_.empty()) {
    Utf8::encode(kReplacement, std::back_inserter(out));
    held_.clear();
  }
}

void TextDecoder::detect() {
  const bool marked16 = held_.starts_with("\xff\xfe") || held_.starts_with("\xfe\xff");
  const bool unmarked16 = held_.size() >= 2 && (held_[0] == 0) != (held_[1] == 0);
  if (marked16 || unmarked16) {
    encoding_ = held_[0] == 0 || held_[0] == '\xfe' ? Encoding::Utf16Big : Encoding::Utf16Little;
    held_.erase(0, marked16 ? 2 : 0);
  } else {
    encoding_ = Encoding::Utf8;
    held_.erase(0, held_.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
  }
}

void TextDecoder::drain(std::string& out) {
  if (encoding_ == Encoding::Unknown) {
    return;
  }
  if (encoding_ == Encoding::Utf8) {
    out += held_;
    held_.clear();
    return;
  }
  const std::size_t high = encoding_ == Encoding::Utf16Big ? 0 : 1;
  std::u16string units;
  for (std::size_t at = 0; at + 1 < held_.size(); at += 2) {
    units += static_cast<char16_t>(static_cast<unsigned char>(held_[at + high]) << 8U |
                                   static_cast<unsigned char>(held_[at + 1 - high]));
  }
  auto done = units.cbegin();
  for (auto next = done; next != units.cend(); done = next) {
    const utf::code_point point = Utf16::decode(next, units.cend());
    if (point == utf::incomplete) {
      break;
    }
    Utf8::encode(point == utf::illegal ? kReplacement : point, std::back_inserter(out));
  }
  held_.erase(0, 2 * static_cast<std::size_t>(done - units.cbegin()));
}

std::string decodeText(std::string_view bytes) {
  constexpr std::size_t kPiece = std::size_t{1} << 16;
  std::string text;
  text.reserve(bytes.size());
  TextDecoder decoder;
  for (std::size_t at = 0; at < bytes.size(); at += kPiece) {
    decoder.decode(bytes.substr(at, kPiece), text);
  }
  decoder.finish(text);
  return fromLatin1UnlessUtf8(std::move(text));
}

std::string fromLatin1UnlessUtf8(std::string text) {
  if (isUtf8(text)) {
    return text;
  }
  std::string converted;
  converted.reserve(2 * text.size() -
                    static_cast<std::size_t>(std::count_if(text.begin(), text.end(), isAscii)));
  for (const char byte : text) {
    Utf8::encode(static_cast<unsigned char>(byte), std::back_inserter(converted));
  }
  return converted;
}

} // namespace vcost::io
