#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>

namespace vcost::io {

/// A file, or standard input for the path "-". Failures throw Io and name the path.
class InputFile {
public:
  /// A file of more than `mostBytes` throws Limit, at once if its size is known.
  explicit InputFile(std::string path,
                     std::size_t mostBytes = std::numeric_limits<std::size_t>::max());
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Zero for a pipe or a device.
  [[nodiscard]] std::size_t knownSize() const;
  /// Waits a moment for bytes or the end; false if `read` would still wait.
  [[nodiscard]] bool becomesReady() const;
  /// Waits for some bytes and returns them; none at the end.
  [[nodiscard]] std::string_view read(std::span<char> buffer);

private:
  [[noreturn]] void rejectSize() const;
  void close() const;

  std::string path_;
  int descriptor_;
  std::size_t mostBytes_;
  std::size_t bytesRead_ = 0;
};

inline constexpr std::size_t kLargestTextFile = std::size_t{1} << 28;

/// Throws Limit for a file of more than `mostBytes`.
[[nodiscard]] std::string readBytes(const std::string& path, std::size_t mostBytes);
/// A whole text file as valid UTF-8; see TextDecoder.
[[nodiscard]] std::string readText(const std::string& path);

/// Writes all of `contents` to `path`, or leaves whatever was there untouched.
void writeFile(const std::string& path, std::string_view contents);
/// Writes all of `contents` to an open descriptor, which messages call `name`.
void writeAll(int descriptor, std::string_view contents, std::string_view name);

} // namespace vcost::io
