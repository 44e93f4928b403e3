#include "commands/spellers.hpp"

#include "core/literals.hpp"
#include "core/text.hpp"

#include <fmt/format.h>

namespace vcost::commands {
namespace {

/// "weightType" as "weight-type" or "weight_type".
std::string wordsOfOption(std::string_view option, char separator) {
  std::string words;
  for (const char letter : option) {
    if (letter >= 'A' && letter <= 'Z') {
      words += separator;
    }
    words += letter;
  }
  return lowercase(words);
}

std::string flagOfOption(std::string_view option) {
  if (option == "settings") {
    return "--set";
  }
  // These are repeated, with one entry each.
  if (option == "dims" || option == "inputs" || option == "values") {
    option.remove_suffix(1);
  }
  return "--" + wordsOfOption(option, '-');
}

} // namespace

std::string keywordOf(std::string_view option) { return wordsOfOption(option, '_'); }

std::string spellAsFlags(std::span<const Hint> hints) {
  std::vector<std::string> words;
  for (const Hint& hint : hints) {
    const std::string flag = flagOfOption(hint.option);
    if (hint.entries.empty()) {
      words.push_back(hint.count ? fmt::format("{} {}", flag, *hint.count) : flag);
    }
    for (const auto& [key, value] : hint.entries) {
      const auto* shape = std::get_if<std::vector<std::uint64_t>>(&value);
      words.push_back(flag);
      words.push_back(shellWord(shape == nullptr
                                    ? fmt::format("{}={}", key, std::get<double>(value))
                                    : fmt::format("{}={}", key, fmt::join(*shape, "x"))));
    }
  }
  return join(words, " ");
}

std::string spellAsPython(std::span<const Hint> hints) {
  std::vector<std::string> parts;
  for (const Hint& hint : hints) {
    const std::string keyword = keywordOf(hint.option);
    const std::string entries = entriesOf(hint, {.entry = "{:?}: {}", .list = "[{}]"});
    if (hint.count) {
      parts.push_back(fmt::format("{}={}", keyword, *hint.count));
    } else if (hint.option == "settings") { // Few calls have that keyword, and all take a Target.
      parts.push_back(entries.empty() ? "the keywords of Target"
                                      : "Target(target, **{" + entries + "})");
    } else {
      parts.push_back(entries.empty() ? "the keyword " + keyword
                                      : fmt::format("{}={{{}}}", keyword, entries));
    }
  }
  return join(parts, ", ");
}

} // namespace vcost::commands
