#pragma once

#include "io/encoding.hpp"
#include "io/file.hpp"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace vcost::calibration {

/// Streams a text file that may be packed with gzip, as UTF-8 that has not been checked.
class UnpackedFile {
public:
  /// The path "-" is standard input. `lookahead` is how much of the text `start` shows.
  UnpackedFile(const std::string& path, std::size_t lookahead);
  UnpackedFile(const UnpackedFile&) = delete;
  UnpackedFile& operator=(const UnpackedFile&) = delete;
  ~UnpackedFile();

  /// Valid until `next` is called.
  [[nodiscard]] std::string_view start() const { return text_; }
  /// More unpacked bytes than these throw Limit, at once if their number is known.
  void limitTo(std::size_t mostBytes);

  /// The next piece, beginning with `start`, and valid until the next call. Empty at the end.
  [[nodiscard]] std::string_view next();
  /// All the pieces, as valid UTF-8.
  [[nodiscard]] std::string whole();

private:
  class Inflater;

  /// Appends to `text_`; false at the end.
  bool fill();
  std::string_view unpack();
  void checkSize(std::size_t bytes) const;

  std::string name_;
  io::InputFile file_;
  std::unique_ptr<Inflater> inflater_;
  io::TextDecoder decoder_;
  std::string buffer_;
  std::string_view unread_; ///< Of `buffer_`.
  std::string text_;
  std::size_t bytes_ = 0;
  std::size_t mostBytes_ = io::kLargestTextFile;
  bool isStartTaken_ = false;
  bool hasEnded_ = false;
};

} // namespace vcost::calibration
