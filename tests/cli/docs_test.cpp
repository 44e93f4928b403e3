// The manual is run, so that it cannot drift from the product.

#include "cli/manual.hpp"
#include "commands/describe/reference.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "support/shell.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

namespace vcost::testing {
namespace {

/// The programs under test stand in for the scripts that would build them.
constexpr const char* kScriptsAsFunctions = R"(exec 2>&1
scripts/run() { vcost "$@"; }
scripts/network() { vcost_networks "$@"; }
)";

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

void checkTranscripts(const TemporaryFolder& folder, std::string_view block) {
  for (const Transcript& shown : transcriptsIn(block)) {
    const Outcome outcome = shell(folder, kScriptsAsFunctions + shown.command);
    INFO("$ " << shown.command << outcome.out);
    CHECK(outputMatches(shown.output, outcome.out));
    CHECK((outcome.status == 0 || contains(shown.output, "error")));
  }
}

/// A command of vcost is run here. Any other must be one that CI runs.
void checkCommands(const TemporaryFolder& folder, std::string_view block) {
  const std::string scripts =
      io::readText(inProject(".ci/run")) + io::readText(inProject("tests/package/run"));
  for (const std::string_view line : split(trimmed(block), '\n')) {
    const bool runs = line.starts_with("vcost ") ? shell(folder, line).status == 0
                                                 : contains(scripts, "\n" + std::string(line));
    INFO("This fails, or starts no line of .ci/run or tests/package/run: " << line);
    CHECK(runs);
  }
}

/// Whether `block` is part of an example whose file name has this ending.
bool isExcerpt(const std::string& block, std::string_view ending) {
  const auto paths = projectFiles("examples", ending);
  return std::any_of(paths.begin(), paths.end(), [&](const std::filesystem::path& path) {
    return contains(withoutWhiteSpace(io::readText(path)), withoutWhiteSpace(block));
  });
}

/// The help of a command, and of every command below it.
std::string helpFrom(const std::string& command) {
  const std::string own = shell(command + " --help").out;
  std::string all = own;
  if (const std::size_t list = own.find("Subcommands:\n"); list != std::string::npos) {
    for (const std::string_view line : split(std::string_view(own).substr(list), '\n')) {
      if (line.starts_with("  ") && !line.starts_with("   ")) {
        all += helpFrom(command + ' ' + std::string(split(trimmed(line), ' ').front()));
      }
    }
  }
  return all;
}

TEST_CASE("The reference pages are up to date", "[docs]") {
  for (const auto& [module, page] : commands::referencePages(builtins())) {
    INFO(module << ".md is stale; run scripts/reference");
    const bool current = io::readText(inProject("docs/reference/" + module + ".md")) == page;
    CHECK(current);
  }
}

TEST_CASE("Every block of the manual is run, or is part of an example that is", "[docs]") {
  const std::map<std::string, std::string> endings{
      {"c", ".c"}, {"cmake", "CMakeLists.txt"}, {"cpp", ".cpp"}, {"python", ".py"}};
  for (const Page& page : manualPages()) {
    const TemporaryFolder folder;
    std::filesystem::create_symlink(inProject("examples"), folder.path("examples"));
    // The build under test stands in for the one that the manual names.
    REQUIRE(shell(folder,
                  R"sh(mkdir build && ln -s "$(dirname "$(command -v vcost)")/.." build/release)sh")
                .status == 0);
    for (const auto& [language, text] : page.blocks) {
      INFO(page.path << ":\n" << text);
      if (language == "console") {
        checkTranscripts(folder, text);
      } else if (language == "sh") {
        checkCommands(folder, text);
      } else if (endings.contains(language)) {
        CHECK(isExcerpt(text, endings.at(language)));
      } else if (language != "diagram") {
        FAIL_CHECK("Nothing checks this block; fence it as console, sh, c, cmake, cpp or python");
      }
    }
  }
}

TEST_CASE("Every link in the manual leads somewhere", "[docs]") {
  for (const Page& page : manualPages()) {
    for (const std::string& link : page.links) {
      const std::vector<std::string_view> parts = split(link, '#');
      const std::filesystem::path file =
          parts[0].empty() ? page.path : page.path.parent_path() / parts[0];
      INFO(page.path << " links to " << link);
      CHECK((contains(link, "://") ||
             (exists(file) &&
              (parts.size() == 1 || readPage(file).anchors.contains(std::string(parts[1]))))));
    }
  }
}

TEST_CASE("The README links to every page", "[docs]") {
  const std::vector<std::string> links = readPage(inProject("README.md")).links;
  for (const std::filesystem::path& page : projectFiles("docs", ".md")) {
    INFO(page);
    CHECK(std::any_of(links.begin(), links.end(),
                      [&](const std::string& link) { return inProject(link) == page; }));
  }
}

TEST_CASE("The flags and scripts that the manual names exist", "[docs]") {
  // `python -m vcost.measure` may not be built, so its flags are read from its source.
  std::string help = io::readText(inProject("python/vcost/measure.py"));
  std::ranges::replace(help, '"', ' ');
  help += helpFrom("vcost");
  for (const Page& page : manualPages()) {
    for (const std::string& span : page.codeSpans) {
      const std::vector<std::string_view> words = split(span, ' ');
      INFO(page.path << " names " << span);
      if (span.starts_with("scripts/")) {
        CHECK(exists(inProject(words[0])));
      } else if (words[0] == "vcost" || span.starts_with("--")) {
        CHECK(std::all_of(words.begin(), words.end(), [&](std::string_view word) {
          return !word.starts_with("--") || contains(help, std::string(word) + ' ');
        }));
      }
    }
  }
}

} // namespace
} // namespace vcost::testing
