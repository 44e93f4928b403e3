#include "calibration/measurements/unpacked_file.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>
#include <span>
#include <utility>

namespace vcost::calibration {
namespace {

constexpr std::size_t kUnpackedPiece = std::size_t{1} << 16;
constexpr std::string_view kGzipMark = "\x1f\x8b";

} // namespace

class UnpackedFile::Inflater {
public:
  Inflater() {
    constexpr int kWithGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kWithGzipHeader) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  [[nodiscard]] bool isComplete() const { return isComplete_; }

  /// Takes bytes from `packed`. The result may be empty.
  std::string_view unpack(std::string_view& packed) {
    if (isComplete_) { // Another member may follow.
      inflateReset(&stream_);
    }
    // NOLINTBEGIN(cppcoreguidelines-pro-type-reinterpret-cast)
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.next_out = reinterpret_cast<Bytef*>(out_.data());
    // NOLINTEND(cppcoreguidelines-pro-type-reinterpret-cast)
    stream_.avail_in = static_cast<uInt>(packed.size());
    stream_.avail_out = static_cast<uInt>(out_.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("its gzip data is damaged: {}",
                              stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    isComplete_ = status == Z_STREAM_END;
    packed.remove_prefix(packed.size() - stream_.avail_in);
    return {out_.data(), out_.size() - stream_.avail_out};
  }

private:
  z_stream stream_{};
  std::array<char, kUnpackedPiece> out_{};
  bool isComplete_ = false;
};

UnpackedFile::UnpackedFile(const std::string& path, std::size_t lookahead)
    : name_(path == "-" ? "standard input" : printable(path)), file_(path),
      buffer_(kUnpackedPiece, '\0') {
  unread_ = file_.read(buffer_);
  if (unread_.size() == 1) { // A pipe may split the mark.
    unread_ = {buffer_.data(), 1 + file_.read(std::span(buffer_).subspan(1)).size()};
  }
  if (unread_.starts_with(kGzipMark)) {
    inflater_ = std::make_unique<Inflater>();
  }
  try {
    while (text_.size() < lookahead && fill()) {
    }
  } catch (const Error& error) {
    throw error.code() == ErrorCode::Io ? error : error.within(name_);
  }
}

UnpackedFile::~UnpackedFile() = default;

void UnpackedFile::limitTo(std::size_t mostBytes) {
  mostBytes_ = mostBytes;
  checkSize(std::max(bytes_, file_.knownSize()));
}

void UnpackedFile::checkSize(std::size_t bytes) const {
  if (bytes > mostBytes_) {
    throw Error(ErrorCode::Limit, fmt::format("{}it is larger than the limit of {} MiB",
                                              inflater_ ? "unpacked, " : "", mostBytes_ >> 20));
  }
}

std::string_view UnpackedFile::unpack() {
  for (;;) {
    if (unread_.empty()) {
      unread_ = file_.read(buffer_);
    }
    if (!inflater_) {
      return std::exchange(unread_, {});
    }
    if (unread_.empty()) {
      if (!inflater_->isComplete()) {
        throw Error(ErrorCode::BadInput, "its gzip data is cut short");
      }
      return {};
    }
    if (const std::string_view bytes = inflater_->unpack(unread_); !bytes.empty()) {
      return bytes;
    }
  }
}

bool UnpackedFile::fill() {
  if (hasEnded_) {
    return false;
  }
  const std::string_view bytes = unpack();
  bytes_ += bytes.size();
  checkSize(bytes_);
  hasEnded_ = bytes.empty();
  if (hasEnded_) {
    decoder_.finish(text_);
  } else {
    decoder_.decode(bytes, text_);
  }
  return !hasEnded_;
}

std::string_view UnpackedFile::next() {
  if (std::exchange(isStartTaken_, true)) {
    text_.clear();
  }
  while (text_.empty() && fill()) {
  }
  return text_;
}

std::string UnpackedFile::whole() {
  text_.reserve(file_.knownSize());
  while (fill()) {
  }
  return io::validUtf8(std::move(text_));
}

} // namespace vcost::calibration
