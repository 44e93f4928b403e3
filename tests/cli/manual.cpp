#include "cli/manual.hpp"

#include "core/text.hpp"
#include "io/file.hpp"

#include <algorithm>
#include <cctype>

namespace vcost::testing {
namespace {

std::string anchorOf(std::string_view heading) {
  std::string anchor = lowercase(trimmed(heading.substr(heading.find_first_not_of('#'))));
  std::replace(anchor.begin(), anchor.end(), ' ', '-');
  std::erase_if(anchor, [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '-' && letter != '_';
  });
  return anchor;
}

void addSpansAndLinks(Page& page, std::string_view prose) {
  const std::vector<std::string_view> parts = split(prose, '`');
  for (std::size_t i = 0; i != parts.size(); ++i) {
    std::string_view part = parts[i];
    if (i % 2 == 1) {
      page.codeSpans.emplace_back(part);
      continue;
    }
    for (std::size_t at = 0; (at = part.find("](")) != std::string_view::npos;) {
      part.remove_prefix(at + 2);
      page.links.emplace_back(part.substr(0, part.find(')')));
    }
  }
}

} // namespace

std::filesystem::path inProject(std::string_view path) {
  return (std::filesystem::path(VCOST_TEST_DATA "/../..") / path).lexically_normal();
}

std::vector<std::filesystem::path> projectFiles(std::string_view folder, std::string_view ending) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(inProject(folder))) {
    if (entry.path().string().ends_with(ending)) {
      paths.push_back(entry.path());
    }
  }
  return paths;
}

Page readPage(const std::filesystem::path& path) {
  const std::string text = io::readText(path);
  Page page{path};
  std::string prose;
  bool isFenced = false;
  bool followsBlank = true;
  for (const std::string_view line : split(text, '\n')) {
    if (const std::string_view bare = trimmed(line); bare.starts_with("```")) {
      isFenced = !isFenced;
      if (isFenced) {
        page.blocks.push_back({std::string(bare.substr(3))});
      }
    } else if (isFenced) {
      page.blocks.back().text.append(line) += '\n';
    } else if (followsBlank && (line.starts_with("    ") || line.starts_with('\t'))) {
      page.blocks.push_back({"", std::string(line)});
    } else {
      prose.append(line) += ' ';
      if (line.starts_with('#')) {
        page.anchors.insert(anchorOf(line));
      }
    }
    followsBlank = line.empty();
  }
  addSpansAndLinks(page, prose);
  return page;
}

std::vector<Page> manualPages() {
  std::vector<Page> pages{readPage(inProject("README.md"))};
  for (const std::filesystem::path& path : projectFiles("docs", ".md")) {
    pages.push_back(readPage(path));
  }
  return pages;
}

} // namespace vcost::testing
