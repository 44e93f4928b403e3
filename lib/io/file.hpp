#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace vcost::io {

/// A file, or standard input for the path "-". Failures throw Io and name the path.
class InputFile {
public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Zero for a pipe or a device.
  [[nodiscard]] std::size_t knownSize() const;
  /// Waits for some bytes and returns them; none at the end.
  [[nodiscard]] std::string_view read(std::span<char> buffer);

private:
  std::string path_;
  int descriptor_;
};

inline constexpr std::size_t kLargestTextFile = std::size_t{1} << 28;

/// Throws Limit for a file of more than `mostBytes`.
[[nodiscard]] std::string readBytes(const std::string& path, std::size_t mostBytes);
/// A whole text file as UTF-8, however it was saved.
[[nodiscard]] std::string readText(const std::string& path);

/// Writes all of `contents` to `path`, or leaves whatever was there untouched.
void writeFile(const std::string& path, std::string_view contents);
/// Writes all of `contents` to an open descriptor, which messages call `name`.
void writeAll(int descriptor, std::string_view contents, std::string_view name);

} // namespace vcost::io
