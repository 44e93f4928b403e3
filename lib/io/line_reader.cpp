#include "io/line_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::io {
namespace {

constexpr std::size_t kReadSize = std::size_t{1} << 17;

/// Several times as fast as std::count, and threads take turns to run it.
std::size_t countLineEnds(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) {
    ++count;
  }
  return count;
}

} // namespace

Error lineTooLong() {
  return {ErrorCode::Limit,
          fmt::format("a line may have at most {} MiB", LineReader::kLongestLine >> 20)};
}

void checkLineLengths(std::string_view text) {
  for (std::size_t start = 0; text.size() - start > LineReader::kLongestLine;) {
    const std::size_t end = text.substr(start, LineReader::kLongestLine + 1).find_last_of("\r\n");
    if (end == std::string_view::npos) {
      throw lineTooLong().within(fmt::format("line {}", countLineEnds(text.substr(0, start)) + 1));
    }
    start += end + 1;
  }
}

LineReader::LineReader(std::string path, Blocks blocks)
    : file_(std::move(path)), blocks_(blocks), buffer_(kReadSize, '\0') {}

bool LineReader::next(LineBlock& block) {
  block.text.clear();
  block.firstLine = nextLine_;
  block.tooLong = false;
  for (std::size_t searched = 0;;) {
    const std::size_t firstEnd = pending_.find('\n', searched);
    if (skippingLine_) {
      skipUpTo(firstEnd);
      if (!skippingLine_) {
        continue;
      }
    } else if (std::min(firstEnd, pending_.size()) > kLongestLine) {
      skippingLine_ = block.tooLong = true;
      skipped_ = 0;
      ++nextLine_;
      return true;
    } else if (firstEnd != std::string::npos) {
      takeLines(block, firstEnd);
      return true;
    }
    searched = pending_.size();
    if (!fill()) {
      return false;
    }
  }
}

void LineReader::takeLines(LineBlock& block, std::size_t firstEnd) {
  const std::size_t end = (blocks_ == Blocks::OneLine ? firstEnd : pending_.rfind('\n')) + 1;
  block.text.swap(pending_);
  pending_.assign(block.text, end);
  block.text.resize(end);
  nextLine_ += countLineEnds(block.text);
}

void LineReader::skipUpTo(std::size_t lineEnd) {
  skippingLine_ = lineEnd == std::string::npos;
  const std::size_t length = skippingLine_ ? pending_.size() : lineEnd + 1;
  pending_.erase(0, length);
  skipped_ += length;
  if (skipped_ > kLargestTextFile) {
    throw lineTooLong().within(fmt::format("line {} has no end after {} MiB, so reading stops",
                                           nextLine_ - 1, kLargestTextFile >> 20));
  }
}

bool LineReader::fill() {
  while (!ended_ && !stopped_ && !file_.becomesReady()) {
  }
  if (ended_ || stopped_) {
    return false;
  }
  const std::size_t before = pending_.size();
  const std::string_view bytes = file_.read(buffer_);
  ended_ = bytes.empty();
  if (ended_) {
    decoder_.finish(pending_);
    pending_ += '\n';
  } else {
    decoder_.decode(bytes, pending_);
  }
  unifyLineEnds(before);
  return true;
}

void LineReader::unifyLineEnds(std::size_t from) {
  if (!afterCarriageReturn_ && pending_.find('\r', from) == std::string::npos) {
    return;
  }
  std::size_t kept = from;
  for (std::size_t at = from; at != pending_.size(); ++at) {
    const char letter = pending_[at];
    if (letter != '\n' || !afterCarriageReturn_) {
      pending_[kept++] = letter == '\r' ? '\n' : letter;
    }
    afterCarriageReturn_ = letter == '\r';
  }
  pending_.resize(kept);
}

} // namespace vcost::io
