#include "vcost/argument.hpp"

#include "core/element_names.hpp"
#include "core/text.hpp"
#include "vcost/element.hpp"

#include <charconv>
#include <utility>

namespace vcost {
namespace {

/// Reads a decimal literal, with any of C++'s integer suffixes.
std::optional<std::int64_t> parseIntegerLiteral(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string suffix = lowercase(text.substr(static_cast<std::size_t>(end - text.data())));
  for (const std::string_view allowed : {"", "u", "l", "ul", "ll", "ull"}) {
    if (error == std::errc() && suffix == allowed) {
      return value;
    }
  }
  return std::nullopt;
}

} // namespace

Argument::Argument(Kind kind, std::int64_t value, std::string_view text)
    : value_(value), kind_(kind),
      text_(kind == Kind::Integer ? std::to_string(value) : std::string(text)) {}

Argument::Argument(bool value) : Argument(Kind::Boolean, value ? 1 : 0, value ? "true" : "false") {}

Argument::Argument(Type type)
    : Argument(Kind::Type, static_cast<std::int64_t>(type), spelling(type)) {}

Argument::Argument(std::string_view text) : text_(text) {
  if (equalsIgnoringCase(text, "true") || equalsIgnoringCase(text, "false")) {
    *this = Argument(equalsIgnoringCase(text, "true"));
  } else if (const auto integer = parseIntegerLiteral(text)) {
    *this = Argument(*integer);
  } else if (const auto type = parseType(text)) {
    *this = Argument(*type);
  }
}

bool Argument::isNamedBy(const Argument& typed) const {
  if (isShortFor(typed.text_, text_)) {
    return true;
  }
  const bool mayBeType = kind_ != Kind::Integer && kind_ != Kind::Boolean;
  if (!mayBeType || (kind_ == Kind::Type && typed.kind_ == Kind::Type)) {
    return false;
  }
  // An enumerator may be spelled like a type: xla's f16, or a user's Precision::FP16.
  const std::string_view own = unqualified(text_);
  if (typed.kind_ == Kind::Type) {
    return parseType(own) == typed.as<Type>();
  }
  const std::optional<Element> element = parseElement(typed.text_);
  return element && parseElement(own) == element && !namesOneFormat(own) &&
         !namesOneFormat(typed.text_);
}

Combinations::Combinations(std::vector<Arguments> lists) : lists_(std::move(lists)) {}

Combinations operator*(const Combinations& left, const Combinations& right) {
  Combinations product;
  product.lists_.reserve(left.size() * right.size());
  for (const Arguments& head : left) {
    for (const Arguments& tail : right) {
      Arguments& list = product.lists_.emplace_back(head);
      list.insert(list.end(), tail.begin(), tail.end());
    }
  }
  return product;
}

Combinations operator+(Combinations left, const Combinations& right) {
  left += right;
  return left;
}

Combinations& Combinations::operator+=(const Combinations& more) {
  lists_.insert(lists_.end(), more.begin(), more.end());
  return *this;
}

Combinations detail::eachAlone(std::initializer_list<Argument> choices) {
  std::vector<Arguments> lists;
  for (const Argument& choice : choices) {
    lists.push_back({choice});
  }
  return Combinations(std::move(lists));
}

Combinations detail::allTogether(std::initializer_list<Argument> arguments) {
  return Combinations(std::vector<Arguments>(1, Arguments(arguments)));
}

} // namespace vcost
