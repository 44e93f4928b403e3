#pragma once

// As much of Markdown as the tests of the manual need.

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::testing {

struct Page {
  struct Block {
    std::string language; ///< Empty for one that is indented, or that names none.
    std::string text{};
  };

  std::filesystem::path path;
  std::vector<Block> blocks{};
  std::vector<std::string> codeSpans{};
  std::vector<std::string> links{};
  std::set<std::string> anchors{};
};

[[nodiscard]] std::filesystem::path inProject(std::string_view path);

/// The files below a folder of the project whose names end so.
[[nodiscard]] std::vector<std::filesystem::path> projectFiles(std::string_view folder,
                                                              std::string_view ending);

[[nodiscard]] Page readPage(const std::filesystem::path& path);

/// The README, and everything in docs.
[[nodiscard]] std::vector<Page> manualPages();

} // namespace vcost::testing
