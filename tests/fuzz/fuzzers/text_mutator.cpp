// Few changes of single bytes leave JSON or a table readable, so these change whole parts.

#include "core/text.hpp"
#include "fuzz/fuzzers/fuzzer.hpp"

#include <cctype>
#include <set>

namespace vcost::fuzz {
namespace {

constexpr std::string_view kEdgeNumbers =
    "0 1 2 3 4 6 7 8 16 17 64 255 1024 4096 65535 65536 131072 1048576 2147483647 2147483648 "
    "4294967295 4294967296 1099511627776 9007199254740993 4611686018427387904 9223372036854775807 "
    "9223372036854775808 18446744073709551615 18446744073709551616 -1 -2 -0 -2147483648 "
    "-9223372036854775808 0.5 1e-320 1e-9 1e6 1e11 1e15 1e19 1e308 1e999 nan inf true null [] [[]]";

bool isInWord(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

bool isNumeral(std::string_view word) { return word.front() >= '0' && word.front() <= '9'; }

/// The pieces of a text that can be swapped for others of their kind.
struct Pieces {
  using Views = std::vector<std::string_view>;

  Views words;
  Views numbers;
  Views groups; ///< In brackets.
  Views items;  ///< Of a list, with their comma; and lines.

  explicit Pieces(std::string_view text) {
    findWords(text);
    findGroups(text);
    for (const std::string_view line : split(text, '\n')) {
      items.push_back(
          text.substr(static_cast<std::size_t>(line.data() - text.data()), line.size() + 1));
    }
  }

private:
  void findWords(std::string_view text) {
    for (std::size_t start = 0, end = 0; start < text.size(); start = ++end) {
      while (end != text.size() && isInWord(text[end])) {
        ++end;
      }
      if (const std::string_view word = text.substr(start, end - start); !word.empty()) {
        (isNumeral(word) ? numbers : words).push_back(word);
      }
    }
  }

  void findGroups(std::string_view text) {
    struct Level {
      std::size_t opening = 0;
      std::size_t item = 0;
    };
    std::vector<Level> levels(1);
    for (std::size_t at = 0; at != text.size(); ++at) {
      Level& level = levels.back();
      if (std::string_view("{[(<").find(text[at]) != std::string_view::npos) {
        levels.push_back({at, at + 1});
      } else if (text[at] == ',') {
        items.push_back(text.substr(level.item, at + 1 - level.item));
        level.item = at + 1;
      } else if (std::string_view("}])>").find(text[at]) != std::string_view::npos &&
                 levels.size() > 1) {
        groups.push_back(text.substr(level.opening, at + 1 - level.opening));
        levels.pop_back();
      }
    }
  }
};

class TextMutator {
public:
  explicit TextMutator(const Texts& sources) : sources_(sources) {
    std::set<std::string_view> words;
    for (const std::string& source : sources) {
      const Pieces pieces(source);
      words.insert(pieces.words.begin(), pieces.words.end());
    }
    dictionary_.assign(words.begin(), words.end());
  }

  std::string operator()(std::string_view input, Dice& dice) const {
    const Pieces own(input);
    const auto replace = [&](const Pieces::Views& choices, const auto& replacementOf) {
      if (choices.empty()) {
        return std::string();
      }
      const std::string_view old = dice.pick(choices);
      return std::string(input).replace(static_cast<std::size_t>(old.data() - input.data()),
                                        old.size(), replacementOf(old));
    };
    const auto anyOf = [&](const auto& choices) {
      return [&](std::string_view old) {
        return choices.empty() ? old : std::string_view(dice.pick(choices));
      };
    };
    const auto before = [](std::string_view added, std::string_view old) {
      return std::string(added).append(old);
    };
    switch (dice.below(12)) {
    case 0:
      return replace(own.words, anyOf(dictionary_));
    case 1:
      return replace(own.words, anyOf(own.words));
    case 2:
      return replace(own.groups, anyOf(own.groups));
    case 3:
      return replace(own.groups, anyOf(Pieces(dice.pick(sources_)).groups));
    case 4:
      return replace(own.items, [](std::string_view /*old*/) { return ""; });
    case 5:
      return replace(own.items, [&](std::string_view old) { return before(old, old); });
    case 6:
      return replace(own.items, [&](std::string_view old) {
        return before(dice.pick(Pieces(dice.pick(sources_)).items), old);
      });
    default:
      return replace(own.numbers, anyOf(numbers_));
    }
  }

private:
  Texts sources_;
  Texts dictionary_;
  Pieces::Views numbers_ = split(kEdgeNumbers, ' ');
};

} // namespace

Mutator textMutator(const Texts& sources) { return TextMutator(sources); }

} // namespace vcost::fuzz
