#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::xla {

struct Record;

enum class ProfileFormat : std::uint8_t { Text, Binary, Csv };

/// "text", "binary" or "csv". Throws BadInput.
[[nodiscard]] ProfileFormat profileFormatNamed(std::string_view name);
/// What the extension of `path` stands for. Throws BadInput.
[[nodiscard]] ProfileFormat profileFormatOfPath(std::string_view path);

struct Conversion {
  std::string contents;
  /// What the input holds and `contents` does not.
  std::vector<std::string> warnings;
};

[[nodiscard]] Conversion convertProfiles(const std::string& path, ProfileFormat format);
/// The contents of a file that holds these rows.
[[nodiscard]] std::string writeProfiles(const std::vector<Record>& records, ProfileFormat format);

} // namespace vcost::xla
