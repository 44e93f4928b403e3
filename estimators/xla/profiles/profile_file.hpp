#pragma once

#include "xla/profiles/document.hpp"

#include <memory>

namespace vcost::xla {

/// A profile file of any kind and form.
struct ProfileFile {
  /// Every error names the file.
  explicit ProfileFile(const std::string& path);

  Content content;
  /// Its kind is Other for CSV, whose unknown columns are its unknown fields.
  std::unique_ptr<Document> document;
  std::vector<Record> records;
};

/// The first few of the warnings about rows, and one that counts the rest.
[[nodiscard]] std::vector<std::string> firstFewOf(std::vector<std::string> warnings);
/// Puts the name of the file before each.
[[nodiscard]] std::vector<std::string> aboutFile(const std::string& path,
                                                 std::vector<std::string> warnings);

} // namespace vcost::xla
