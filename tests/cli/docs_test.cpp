// The manual is run, so that it cannot drift from the product.

#include "core/text.hpp"
#include "io/file.hpp"
#include "report/reference.hpp"
#include "support/shell.hpp"

#include <algorithm>
#include <filesystem>

namespace vcost::testing {
namespace {

constexpr std::string_view kProjectRoot = VCOST_TEST_DATA "/../../";
/// The programs under test stand in for the scripts that would build them.
constexpr const char* kScriptsAsFunctions = R"(exec 2>&1
scripts/run() { vcost "$@"; }
scripts/network() { vcost_networks "$@"; }
)";

std::vector<std::string> projectFiles(std::string_view folder, std::string_view extension) {
  std::vector<std::string> paths;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(std::string(kProjectRoot).append(folder))) {
    if (entry.path().extension() == extension) {
      paths.push_back(entry.path());
    }
  }
  return paths;
}

std::vector<std::string> manualPages() {
  std::vector<std::string> pages = projectFiles("docs", ".md");
  pages.push_back(std::string(kProjectRoot) + "README.md");
  return pages;
}

std::vector<std::string> codeBlocks(const std::string& page, const std::string& language) {
  const std::string text = io::readText(page);
  const std::string opening = "```" + language + '\n';
  std::vector<std::string> blocks;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

/// A line "..." in `shown` stands for any lines.
bool outputMatches(std::string_view shown, std::string_view actual) {
  const std::size_t gap = shown.starts_with("...\n") ? 0 : shown.find("\n...\n");
  if (gap == std::string_view::npos) {
    return shown == actual;
  }
  const std::string_view head = shown.substr(0, gap == 0 ? 0 : gap + 1);
  for (std::size_t at = head.size(); actual.starts_with(head) && at <= actual.size(); ++at) {
    if (outputMatches(shown.substr(head.size() + 4), actual.substr(at))) {
      return true;
    }
  }
  return false;
}

struct Transcript {
  std::string command;
  std::string output;
};

/// A command starts with "$ ", and goes on over lines that start with "> ".
std::vector<Transcript> transcriptsIn(std::string_view block) {
  std::vector<Transcript> transcripts;
  for (const std::string_view line : split(block.substr(0, block.size() - 1), '\n')) {
    if (line.starts_with("$ ")) {
      transcripts.emplace_back();
    }
    REQUIRE(!transcripts.empty());
    Transcript& last = transcripts.back();
    const bool isCommand =
        line.starts_with("$ ") || (line.starts_with("> ") && last.output.empty());
    (isCommand ? last.command : last.output).append(line.substr(isCommand ? 2 : 0)) += '\n';
  }
  return transcripts;
}

std::string withoutWhiteSpace(std::string text) {
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return text;
}

TEST_CASE("The reference pages are up to date", "[docs]") {
  for (const auto& [module, page] : report::referencePages(builtins())) {
    INFO(module << ".md is stale; run scripts/reference");
    const bool current =
        io::readText(std::string(kProjectRoot) + "docs/reference/" + module + ".md") == page;
    CHECK(current);
  }
}

TEST_CASE("Each console block prints what the manual shows", "[docs]") {
  for (const std::string& page : manualPages()) {
    const TemporaryFolder folder;
    std::filesystem::create_symlink(std::string(kProjectRoot) + "examples",
                                    folder.path("examples"));
    for (const std::string& block : codeBlocks(page, "console")) {
      for (const Transcript& shown : transcriptsIn(block)) {
        const Outcome outcome = shell(folder, kScriptsAsFunctions + shown.command);
        INFO(page << "\n$ " << shown.command << outcome.out);
        CHECK(outputMatches(shown.output, outcome.out));
        CHECK((outcome.status == 0 || contains(shown.output, "error")));
      }
    }
  }
}

TEST_CASE("Each code block of the manual is part of an example that is built and run", "[docs]") {
  const auto [language, extension] =
      GENERATE(table<std::string, std::string>({{"cpp", ".cpp"}, {"python", ".py"}}));
  std::string examples;
  for (const std::string& path : projectFiles("examples", extension)) {
    examples += withoutWhiteSpace(io::readText(path));
  }
  std::vector<std::string> strays;
  for (const std::string& page : manualPages()) {
    for (const std::string& block : codeBlocks(page, language)) {
      if (!contains(examples, withoutWhiteSpace(block))) {
        strays.push_back(block);
      }
    }
  }
  INFO(join(strays, "\n"));
  CHECK(strays.empty());
}

} // namespace
} // namespace vcost::testing
