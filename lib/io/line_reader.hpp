#pragma once

#include "io/encoding.hpp"
#include "io/file.hpp"
#include "vcost/error.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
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

  /// How many lines a block has.
  enum class Blocks : std::uint8_t { AllThatWaits, OneLine };

  explicit LineReader(std::string path, Blocks blocks = Blocks::AllThatWaits);

  /// Waits for at least one line; false at the end of the input. A line that is longer than even a
  /// file may be is taken to be endless, and throws Limit.
  [[nodiscard]] bool next(LineBlock& block);
  /// Ends the input early. Another thread may be waiting in `next`.
  void stop() { stopped_ = true; }

private:
  void takeLines(LineBlock& block, std::size_t firstEnd);
  void skipUpTo(std::size_t lineEnd);
  /// Appends more input to `pending_`; false at its end.
  bool fill();
  void unifyLineEnds(std::size_t from);

  InputFile file_;
  Blocks blocks_;
  TextDecoder decoder_;
  std::string buffer_;
  std::string pending_;
  std::size_t nextLine_ = 1;
  std::size_t skipped_ = 0;
  bool afterCarriageReturn_ = false;
  bool skippingLine_ = false;
  bool ended_ = false;
  std::atomic<bool> stopped_ = false;
};

[[nodiscard]] Error lineTooLong();
/// Holds a whole text to the limit of LineReader.
void checkLineLengths(std::string_view text);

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
