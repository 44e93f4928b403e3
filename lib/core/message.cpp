#include "vcost/message.hpp"

#include "core/literals.hpp"
#include "core/text.hpp"

#include <fmt/format.h>

namespace vcost {

std::string entriesOf(const Hint& hint, const Literals& literals) {
  std::vector<std::string> entries;
  for (const auto& [key, value] : hint.entries) {
    const auto* list = std::get_if<std::vector<std::uint64_t>>(&value);
    const std::string text = list == nullptr
                                 ? fmt::to_string(std::get<double>(value))
                                 : fmt::format(fmt::runtime(literals.list), fmt::join(*list, ", "));
    entries.push_back(fmt::format(fmt::runtime(literals.entry), key, text));
  }
  return join(entries, ", ");
}

std::string spellAsCpp(std::span<const Hint> hints) {
  std::vector<std::string> parts;
  for (const Hint& hint : hints) {
    const std::string entries = entriesOf(hint, {.entry = "{{{:?}, {}}}", .list = "{{{}}}"});
    if (hint.count) {
      parts.push_back(fmt::format(".{} = {}", hint.option, *hint.count));
    } else if (hint.option == "settings") {
      parts.push_back(entries.empty() ? "Target::with" : "target.with({" + entries + "})");
    } else {
      parts.push_back(entries.empty() ? "the option " + hint.option
                                      : fmt::format(".{} = {{{}}}", hint.option, entries));
    }
  }
  return join(parts, ", ");
}

std::string spell(const Message& message, Speller speller) {
  std::string text;
  for (auto piece = message.begin(); piece != message.end();) {
    std::vector<Hint> hints;
    for (; piece != message.end() && std::holds_alternative<Hint>(*piece); ++piece) {
      hints.push_back(std::get<Hint>(*piece));
    }
    text += hints.empty() ? std::get<std::string>(*piece++) : speller(hints);
  }
  return printable(text);
}

} // namespace vcost
