#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace vcost::io {

/// The length of the UTF-8 sequence that `text` starts with; zero if it is not a valid one.
[[nodiscard]] std::size_t utf8SequenceLength(std::string_view text);

/// Turns a text file into UTF-8, piece by piece. It drops a byte order mark, and reads UTF-16 as
/// Windows tools write it, with or without one.
class TextDecoder {
public:
  /// Appends to `out` what is complete of `bytes` and of earlier pieces.
  void decode(std::string_view bytes, std::string& out);
  /// Appends what was held back when the input ended.
  void finish(std::string& out);

private:
  enum class Encoding : std::uint8_t { Unknown, Utf8, Utf16Little, Utf16Big };

  void detect();
  void drain(std::string& out);

  Encoding encoding_ = Encoding::Unknown;
  std::string held_;
};

/// The last step for a whole file, of which TextDecoder has seen only pieces.
[[nodiscard]] std::string fromLatin1UnlessUtf8(std::string text);

/// A whole file as UTF-8, by both of these.
[[nodiscard]] std::string decodeText(std::string_view bytes);

} // namespace vcost::io
