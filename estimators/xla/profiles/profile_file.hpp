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

/// One warning for each of the first few `problems`, and one that counts the rest.
[[nodiscard]] std::vector<std::string> warningsAbout(const std::string& path,
                                                     std::vector<std::string> problems);

} // namespace vcost::xla
