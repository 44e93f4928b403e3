#pragma once

#include "io/encoding.hpp"
#include "io/file.hpp"

#include <cstddef>
#include <string>
#include <string_view>

namespace vcost::io {

/// Consecutive lines of a text, each ending in '\n'.
struct LineBlock {
  std::string text;
  std::size_t firstLine = 1;
  /// If set, the block is one line that was longer than the limit, and `text` is empty.
  bool tooLong = false;
};

/// Streams a text file as blocks of whole lines, in constant memory. CRLF and a lone CR end a line
/// as LF does.
class LineReader {
public:
  static constexpr std::size_t kLongestLine = std::size_t{1} << 24;

  explicit LineReader(std::string path);

  /// Waits for at least one line; false at the end of the input.
  [[nodiscard]] bool next(LineBlock& block);

private:
  /// Appends more input to `pending_`; false at its end.
  bool fill();
  void unifyLineEnds(std::size_t from);

  InputFile file_;
  TextDecoder decoder_;
  std::string buffer_;
  std::string pending_;
  std::size_t nextLine_ = 1;
  bool afterCarriageReturn_ = false;
  bool skippingLine_ = false;
  bool ended_ = false;
};

/// Calls `visit(line, number)` for each line of `block` that is not blank.
template <typename Visit> void forEachLine(const LineBlock& block, const Visit& visit) {
  std::string_view rest = block.text;
  for (std::size_t number = block.firstLine; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    if (line.starts_with("\xef\xbb\xbf")) { // Files with byte order marks, joined together.
      line.remove_prefix(3);
    }
    if (line.find_first_not_of(" \t") != std::string_view::npos) {
      visit(line, number);
    }
  }
}

} // namespace vcost::io
