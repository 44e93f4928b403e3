#include "frontends/hlo/module.hpp"

#include "core/text.hpp"
#include "work/attributes.hpp"

#include <algorithm>

namespace vcost::model::hlo {
namespace {

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

} // namespace

const HloShape& HloShape::member(std::size_t index) const {
  requireOfNode(index < (isTuple ? members.size() : 1), "a shape has too few members");
  return isTuple ? members[index] : *this;
}

std::string_view HloAttributes::operator[](std::string_view key) const {
  const auto found = std::ranges::find_if(all_, [&](const auto& at) { return at.first == key; });
  return found == all_.end() ? std::string_view() : found->second;
}

std::uint64_t HloAttributes::number(std::string_view key, std::uint64_t fallback) const {
  const Shape numbers = numbersIn((*this)[key]);
  return numbers.empty() ? fallback : numbers.front();
}

const Computation& Module::computation(std::string_view name) const {
  name = trimmed(name);
  const auto found = byName.find(name.substr(name.starts_with('%') ? 1 : 0));
  if (found == byName.end()) {
    rejectNode(name.empty() ? "it names no computation"
                            : "there is no computation " + inQuotes(name));
  }
  return computations[found->second];
}

std::string Module::lineOf(std::string_view part) const {
  const auto before = static_cast<std::size_t>(part.data() - text.data());
  return "line " +
         std::to_string(1 + std::ranges::count(std::string_view(text).substr(0, before), '\n'));
}

Shape numbersIn(std::string_view text) {
  Shape numbers;
  for (std::size_t at = 0; at != text.size(); ++at) {
    if (isDigit(text[at])) {
      if (at == 0 || !isDigit(text[at - 1])) {
        numbers.push_back(0);
      }
      numbers.back() = (Count(numbers.back()) * 10 + static_cast<unsigned>(text[at] - '0')).value();
    }
  }
  return numbers;
}

std::string_view valueIn(std::string_view text, std::string_view key) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::size_t sign = text.find_first_not_of("\\\" ", at + key.size());
    const bool startsWord =
        at == 0 || std::string_view("{,\" \n").find(text[at - 1]) != std::string_view::npos;
    if (!startsWord || sign == std::string_view::npos || (text[sign] != ':' && text[sign] != '=')) {
      continue;
    }
    const std::string_view rest = trimmed(text.substr(sign + 1));
    if (rest.starts_with('"')) {
      return rest.substr(1, rest.find('"', 1) - 1);
    }
    const bool isGroup = rest.starts_with('[') || rest.starts_with('{');
    return unquoted(rest.substr(0, rest.find_first_of(isGroup ? "]}" : ", }\r\n")));
  }
  return {};
}

std::string_view unquoted(std::string_view text) {
  const std::size_t first = text.find_first_not_of("\\\"");
  return first == std::string_view::npos
             ? ""
             : text.substr(first, text.find_last_not_of("\\\"") + 1 - first);
}

} // namespace vcost::model::hlo
