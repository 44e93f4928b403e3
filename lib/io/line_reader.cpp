#include "io/line_reader.hpp"

#include <algorithm>
#include <utility>

namespace vcost::io {
namespace {

constexpr std::size_t kReadSize = std::size_t{1} << 17;

} // namespace

LineReader::LineReader(std::string path) : file_(std::move(path)), buffer_(kReadSize, '\0') {}

bool LineReader::next(LineBlock& block) {
  block.text.clear();
  block.firstLine = nextLine_;
  block.tooLong = false;
  for (std::size_t searched = 0;;) {
    const std::size_t firstEnd = pending_.find('\n', searched);
    if (skippingLine_) {
      skippingLine_ = firstEnd == std::string::npos;
      pending_.erase(0, skippingLine_ ? pending_.size() : firstEnd + 1);
      if (!skippingLine_) {
        continue;
      }
    } else if (std::min(firstEnd, pending_.size()) > kLongestLine) {
      skippingLine_ = block.tooLong = true;
      ++nextLine_;
      return true;
    } else if (firstEnd != std::string::npos) {
      const std::size_t end = pending_.rfind('\n') + 1;
      block.text.swap(pending_);
      pending_.assign(block.text, end);
      block.text.resize(end);
      nextLine_ += static_cast<std::size_t>(std::count(block.text.begin(), block.text.end(), '\n'));
      return true;
    }
    searched = pending_.size();
    if (!fill()) {
      return false;
    }
  }
}

bool LineReader::fill() {
  if (ended_) {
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
