#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace vcost::io {

/// U+FFFD, which stands for bytes that are no character.
inline constexpr std::string_view kReplacementCharacter = "\ufffd";

/// `text` with each byte that is not UTF-8 replaced.
[[nodiscard]] std::string validUtf8(std::string text);

/// Turns a text file into UTF-8, piece by piece. A byte order mark names its encoding, and without
/// one it is UTF-8 already. Throws BadInput for UTF-16 without a mark.
class TextDecoder {
public:
  /// Appends to `out` what is complete of `bytes` and of earlier pieces.
  void decode(std::string_view bytes, std::string& out);
  /// Appends what was held back when the input ended.
  void finish(std::string& out);

private:
  void readMark();
  void drain(std::string& out);

  bool started_ = false;
  std::shared_ptr<void> converter_; ///< An iconv_t; null for UTF-8.
  std::string held_;
};

/// A whole file as valid UTF-8.
[[nodiscard]] std::string decodeText(std::string_view bytes);

} // namespace vcost::io
