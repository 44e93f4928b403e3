#include "frontends/transformer/expression.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

namespace vcost::model::transformer {
namespace {

using Sort = Datum::Kind;

Datum numberFrom(double number, const Datum& a, const Datum& b = {}) {
  return {.kind = Sort::Number, .number = number, .key = a.key.empty() ? b.key : a.key};
}

double numberOf(const Datum& datum) {
  if (datum.kind != Sort::Number) {
    datum.reject("a number");
  }
  return datum.number;
}

bool isObject(const Datum& datum) { return datum.json && datum.json->is(io::JsonKind::Object); }

std::vector<Datum> itemsOf(const Datum& list) {
  if (list.kind != Sort::Container) {
    list.reject("a list");
  }
  std::vector<Datum> items = list.items;
  if (list.json) {
    for (const io::Json each : list.json->array()) {
      items.push_back(Datum::of(each));
    }
  }
  return items;
}

bool areEqual(const Datum& a, const Datum& b) {
  return a.kind == b.kind && a.number == b.number && a.text == b.text &&
         (a.kind != Sort::Container || std::ranges::equal(itemsOf(a), itemsOf(b), areEqual));
}

bool holds(const Datum& all, const Datum& wanted) {
  if (all.kind == Sort::Text && wanted.kind == Sort::Text) {
    return all.text.find(wanted.text) != std::string_view::npos;
  }
  return all.kind != Sort::None && std::ranges::any_of(itemsOf(all), [&](const Datum& each) {
           return areEqual(each, wanted);
         });
}

std::size_t lengthOf(const Datum& datum) {
  if (datum.json && datum.kind == Sort::Container) {
    return datum.json->size();
  }
  return datum.kind == Sort::Text ? datum.text.size() : itemsOf(datum).size();
}

/// Its key may be a number. One that it lacks gives None.
Datum memberOf(io::Json object, const Datum& index) {
  for (const io::Json each : object) {
    const std::string_view key = each.key();
    const std::string_view digits =
        key.substr(std::min(key.find_first_not_of('0'), key.size() - 1));
    if (index.kind == Sort::Text ? key == index.text : digits == fmt::format("{}", index.number)) {
      return Datum::of(each);
    }
  }
  return {.key = object.key()};
}

/// Any entry of None is None.
Datum entryOf(const Datum& all, const Datum& index) {
  if (all.kind == Sort::None) {
    return all;
  }
  if (all.json && isObject(all)) {
    return memberOf(*all.json, index);
  }
  const auto length = static_cast<double>(lengthOf(all));
  const double place = numberOf(index) < 0 ? length + index.number : index.number;
  if (place != std::floor(place)) {
    index.reject("a whole number");
  }
  if (place < 0 || place >= length) {
    all.reject(fmt::format("long enough to have an entry {}", index.number));
  }
  const auto at = static_cast<std::size_t>(place);
  if (all.kind == Sort::Text) {
    return {.kind = Sort::Text, .text = all.text.substr(at, 1), .key = all.key};
  }
  if (!all.json) {
    return all.items[at];
  }
  auto entry = all.json->begin();
  for (std::size_t passed = 0; passed != at; ++passed) {
    ++entry;
  }
  return Datum::of(*entry);
}

double arithmetic(std::string_view op, const Datum& left, const Datum& right) {
  const double a = numberOf(left);
  const double b = numberOf(right);
  if ((op == "//" || op == "%") && b == 0) {
    right.reject("above 0");
  }
  const double quotient = b == 0 ? 0 : std::floor(a / b);
  const std::initializer_list<std::pair<std::string_view, double>> results{
      {"+", a + b},
      {"-", a - b},
      {"*", a * b},
      {"//", quotient},
      {"%", a - (b * quotient)},
      {"<", a < b},
      {"<=", a <= b},
      {">", a > b},
      {">=", a >= b},
      {"min", std::min(a, b)},
      {"max", std::max(a, b)}};
  return std::ranges::find_if(results, [&](const auto& each) { return each.first == op; })->second;
}

bool compares(std::string_view op, const Datum& a, const Datum& b) {
  if (op == "in" || op == "not in") {
    return holds(b, a) == (op == "in");
  }
  return op == "==" || op == "!=" ? areEqual(a, b) == (op == "==") : arithmetic(op, a, b) != 0;
}

bool isWordy(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

} // namespace

Datum Datum::of(io::Json json) {
  using enum io::JsonKind;
  Datum datum{
      .kind = json.is(Null) ? Kind::None : Kind::Container, .json = json, .key = json.key()};
  if (json.is(Boolean) || json.is(Number)) {
    datum.kind = Kind::Number;
    datum.number = json.is(Number) ? json.real() : static_cast<double>(json.boolean());
  } else if (json.is(String)) {
    datum.kind = Kind::Text;
    datum.text = json.string();
  }
  return datum;
}

bool Datum::isTrue() const {
  return number != 0 || !text.empty() || !items.empty() || (json && json->size() != 0);
}

void Datum::reject(std::string_view expected) const {
  if (json && kind != Kind::None) {
    json->reject(expected);
  }
  if (kind == Kind::None && !key.empty()) {
    throw Error(ErrorCode::BadInput,
                fmt::format("the key {} is missing; it must be {}", inQuotes(key), expected), key);
  }
  const std::array<std::string, 4> values{"None", fmt::format("{}", number), inQuotes(text),
                                          fmt::format("a list of {}", items.size())};
  throw Error(ErrorCode::BadInput,
              fmt::format("{} gives {}, but that must be {}",
                          key.empty() ? "an operand" : inQuotes(key),
                          values.at(static_cast<std::size_t>(kind)), expected),
              key);
}

class Expression::Parser {
public:
  Parser(std::string_view text, std::vector<Term>& terms)
      : whole_(text), rest_(text), terms_(&terms) {
    constexpr std::size_t kLongest = 1000;
    if (text.size() > kLongest) {
      throw Error(ErrorCode::Limit, fmt::format("an expression may have {} characters", kLongest));
    }
    advance();
    choice();
    expect("");
  }

private:
  void advance() {
    rest_ = trimmed(rest_);
    std::size_t length = std::min<std::size_t>(1, rest_.size());
    if (rest_.starts_with('\'')) {
      length = std::min(rest_.find('\'', 1), rest_.size() - 1) + 1;
    } else if (rest_.starts_with("//") || rest_.substr(length).starts_with('=')) {
      length = isWordy(rest_.front()) ? 1 : 2;
    } else if (length != 0 && isWordy(rest_.front())) {
      length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, isWordy) - rest_.begin());
    }
    token_ = rest_.substr(0, length);
    rest_.remove_prefix(length);
  }

  bool take(std::string_view token) {
    const bool isNext = token_ == token;
    if (isNext) {
      advance();
    }
    return isNext;
  }

  [[noreturn]] void rejectToken() const {
    throw Error(ErrorCode::BadInput,
                fmt::format("{} is unexpected in {}", token_.empty() ? "the end" : inQuotes(token_),
                            inQuotes(whole_)));
  }

  void expect(std::string_view token) {
    if (!take(token)) {
      rejectToken();
    }
  }

  std::size_t add(const Term& term) {
    terms_->push_back(term);
    return terms_->size() - 1;
  }

  std::size_t choice() {
    const std::size_t first = operation(0);
    if (!take("if")) {
      return first;
    }
    const std::size_t condition = operation(0);
    expect("else");
    return add({"if", {condition, first, choice()}});
  }

  /// From the operators that bind least.
  std::size_t operation(std::size_t level) {
    constexpr std::array<std::string_view, 5> kLevels{"or", "and", "", "+ -", "* // %"};
    if (level == kLevels.size()) {
      return take("-") ? add({"-", {add({"literal", {}, numberFrom(0, {})}), operation(level)}})
                       : indexed();
    }
    if (kLevels.at(level).empty()) {
      return take("not") ? add({"not", {operation(level)}}) : comparisons(level + 1);
    }
    std::size_t left = operation(level + 1);
    const std::vector<std::string_view> operators = split(kLevels.at(level), ' ');
    while (std::ranges::count(operators, token_) != 0) {
      const std::string_view op = token_;
      advance();
      left = add({op, {left, operation(level + 1)}});
    }
    return left;
  }

  std::size_t comparisons(std::size_t operandLevel) {
    const std::vector<std::string_view> operators = split("== != < <= > >= in not", ' ');
    Term chain{"chain", {operation(operandLevel)}};
    while (std::ranges::count(operators, token_) != 0) {
      const std::string_view op = token_ == "not" ? "not in" : token_;
      advance();
      if (op == "not in") {
        expect("in");
      }
      chain.operands.push_back(add({op, {operation(operandLevel)}}));
    }
    return chain.operands.size() == 1 ? chain.operands.front() : add(chain);
  }

  /// After its opening bracket. One item in parentheses is a list only if a comma follows it.
  std::size_t listUpTo(std::string_view end) {
    Term list{"list"};
    bool hasComma = true;
    while (hasComma && token_ != end) {
      list.operands.push_back(choice());
      hasComma = take(",");
    }
    expect(end);
    return end == ")" && !hasComma && list.operands.size() == 1 ? list.operands.front() : add(list);
  }

  std::size_t indexed() {
    std::size_t value = atom();
    while (take("[")) {
      value = add({"[", {value, choice()}});
      expect("]");
    }
    return value;
  }

  std::size_t atom() {
    const std::string_view word = token_;
    if (take("(") || take("[")) {
      return listUpTo(word == "(" ? ")" : "]");
    }
    const bool isText = word.size() > 1 && word.starts_with('\'') && word.ends_with('\'');
    if (!isText && (word.empty() || !isWordy(word.front()))) {
      rejectToken();
    }
    advance();
    if (isText) {
      return add({"literal", {}, {.kind = Sort::Text, .text = word.substr(1, word.size() - 2)}});
    }
    if (word == "min" || word == "max" || word == "len") {
      expect("(");
      Term call{word, {choice()}};
      if (word != "len") {
        expect(",");
        call.operands.push_back(choice());
      }
      expect(")");
      return add(call);
    }
    if (word == "None" || word == "True" || word == "False") {
      return add(
          {"literal", {}, word == "None" ? Datum() : numberFrom(word == "True" ? 1 : 0, {})});
    }
    const std::optional<ValueView> number = io::parseNumber(word);
    return number ? add({"literal", {}, numberFrom(number->real(), {})})
                  : add({"name", {}, {.text = word}});
  }

  std::string_view whole_;
  std::string_view rest_;
  std::string_view token_;
  std::vector<Term>* terms_;
};

Expression::Expression(std::string_view text) { const Parser parser(text, terms_); }

Datum Expression::chain(const Term& term, const Lookup& lookup) const {
  Datum left = at(term.operands.front(), lookup);
  Datum result = numberFrom(1, left);
  for (std::size_t link = 1; link != term.operands.size() && result.isTrue(); ++link) {
    const Term& comparison = terms_[term.operands[link]];
    Datum right = at(comparison.operands.front(), lookup);
    result = numberFrom(compares(comparison.op, left, right) ? 1 : 0, result, right);
    left = std::move(right);
  }
  return result;
}

Datum Expression::at(std::size_t term, const Lookup& lookup) const {
  const auto& [op, operands, value] = terms_[term];
  if (op == "name" || op == "literal") {
    return op == "name" ? lookup(value.text) : value;
  }
  if (op == "chain") {
    return chain(terms_[term], lookup);
  }
  if (op == "list") {
    Datum list{.kind = Sort::Container};
    for (const std::size_t operand : operands) {
      if (list.items.emplace_back(at(operand, lookup)).kind == Sort::Container) {
        list.items.back().reject("a number or a text");
      }
    }
    return list;
  }
  const Datum a = at(operands[0], lookup);
  if (op == "if") {
    return at(operands.at(a.isTrue() ? 1 : 2), lookup);
  }
  if (op == "or" || op == "and") {
    return a.isTrue() == (op == "or") ? a : at(operands[1], lookup);
  }
  if (op == "not" || op == "len") {
    return numberFrom(
        op == "len" ? static_cast<double>(lengthOf(a)) : static_cast<double>(!a.isTrue()), a);
  }
  const Datum b = at(operands[1], lookup);
  return op == "[" ? entryOf(a, b) : numberFrom(arithmetic(op, a, b), a, b);
}

} // namespace vcost::model::transformer
