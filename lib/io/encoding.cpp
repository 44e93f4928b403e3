#include "io/encoding.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

namespace vcost::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
constexpr std::size_t kLongestMark = 4;

/// The first that matches counts.
constexpr std::array<std::pair<std::string_view, const char*>, 4> kWideMarks{{
    {"\xff\xfe\0\0"sv, "UTF-32LE"},
    {"\0\0\xfe\xff"sv, "UTF-32BE"},
    {"\xff\xfe"sv, "UTF-16LE"},
    {"\xfe\xff"sv, "UTF-16BE"},
}};

std::shared_ptr<void> converterFrom(const char* encoding) {
  iconv_t converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorCode::Io,
                std::string("this system cannot read ") + encoding + "; save the file as UTF-8");
  }
  return {converter, ::iconv_close};
}

bool alternatesWithZeros(std::string_view start) {
  const auto isZero = [&](std::size_t at) { return start[at] == '\0'; };
  return start.size() >= 4 && isZero(0) != isZero(1) && isZero(0) == isZero(2) &&
         isZero(1) == isZero(3);
}

} // namespace

std::string validUtf8(std::string text) {
  const std::string_view bytes = text;
  std::string mended;
  std::size_t done = 0;
  for (std::size_t at = 0; at != bytes.size();) {
    const Character next = (bytes[at] & 0x80) == 0 ? Character() : firstCharacter(bytes.substr(at));
    if (!next.isValid) {
      mended.append(bytes.substr(done, at - done)).append(kReplacementCharacter);
      done = at + 1;
    }
    at += next.length;
  }
  return done == 0 ? std::move(text) : std::move(mended.append(bytes.substr(done)));
}

void TextDecoder::decode(std::string_view bytes, std::string& out) {
  if (started_ && !converter_) {
    out += bytes;
    return;
  }
  held_ += bytes;
  // A short first line from a pipe must not wait for a second.
  if (!started_ && (held_.size() >= kLongestMark || held_.ends_with('\n'))) {
    readMark();
  }
  if (started_) {
    drain(out);
  }
}

void TextDecoder::finish(std::string& out) {
  if (!started_) {
    readMark();
    drain(out);
  }
  if (!std::exchange(held_, {}).empty()) {
    out += kReplacementCharacter;
  }
}

void TextDecoder::readMark() {
  started_ = true;
  for (const auto& [mark, encoding] : kWideMarks) {
    if (held_.starts_with(mark)) {
      converter_ = converterFrom(encoding);
      held_.erase(0, mark.size());
      return;
    }
  }
  if (alternatesWithZeros(held_)) {
    throw Error(ErrorCode::BadInput, "every other byte is zero, as in UTF-16 without a byte order "
                                     "mark; save the file as UTF-8");
  }
  held_.erase(0, held_.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
}

void TextDecoder::drain(std::string& out) {
  if (!converter_) {
    out += std::exchange(held_, {});
    return;
  }
  std::array<char, 4096> buffer{};
  char* from = held_.data();
  std::size_t left = held_.size();
  for (int stop = 0; left != 0 && stop != EINVAL;) { // EINVAL is a character that is cut short.
    char* to = buffer.data();
    std::size_t room = buffer.size();
    stop = ::iconv(converter_.get(), &from, &left, &to, &room) == 0 ? 0 : errno;
    out.append(buffer.data(), to);
    if (stop == EILSEQ) {
      throw Error(ErrorCode::BadInput, "the text is not in the encoding that its byte order mark "
                                       "names; save the file as UTF-8");
    }
  }
  held_.erase(0, held_.size() - left);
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
  return validUtf8(std::move(text));
}

} // namespace vcost::io
