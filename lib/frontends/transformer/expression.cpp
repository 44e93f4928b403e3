#include "frontends/transformer/expression.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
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

bool areEqual(const Datum& a, const Datum& b) {
  return a.kind == b.kind && a.kind != Sort::Container && a.number == b.number && a.text == b.text;
}

io::Json containerOf(const Datum& datum) {
  if (!datum.json || datum.kind != Sort::Container) {
    datum.reject("a list");
  }
  return *datum.json;
}

bool holds(const Datum& list, const Datum& wanted) {
  if (list.kind != Sort::None) {
    for (const io::Json each : containerOf(list).array()) {
      if (areEqual(Datum::of(each), wanted)) {
        return true;
      }
    }
  }
  return false;
}

std::size_t lengthOf(const Datum& datum) {
  return datum.kind == Sort::Text ? datum.text.size() : containerOf(datum).size();
}

/// An object's key may be a number. One that it lacks gives None, and so does any of None.
Datum entryOf(const Datum& all, const Datum& index) {
  if (all.kind == Sort::None) {
    return all;
  }
  const bool isObject = all.json && all.json->is(io::JsonKind::Object);
  if (!isObject && (numberOf(index) < 0 || index.number >= static_cast<double>(lengthOf(all)))) {
    all.reject("long enough to have an entry for each layer");
  }
  if (all.kind == Sort::Text) {
    return {.kind = Sort::Text,
            .text = all.text.substr(static_cast<std::size_t>(index.number), 1),
            .key = all.key};
  }
  for (double place = 0; const io::Json each : containerOf(all)) {
    const std::string_view key = each.key();
    const std::string_view digits =
        key.substr(std::min(key.find_first_not_of('0'), key.size() - 1));
    const bool isNamed =
        index.kind == Sort::Text ? key == index.text : digits == fmt::format("{}", index.number);
    if (isObject ? isNamed : place == index.number) {
      return Datum::of(each);
    }
    place += 1;
  }
  return {.key = all.key};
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

bool Datum::isTrue() const { return number != 0 || !text.empty() || (json && json->size() != 0); }

void Datum::reject(std::string_view expected) const {
  if (json && kind != Kind::None) {
    json->reject(expected);
  }
  const std::string value = kind == Kind::Text ? inQuotes(text) : fmt::format("{}", number);
  throw Error(ErrorCode::BadInput,
              kind == Kind::None
                  ? fmt::format("the key {} is missing; it must be {}", inQuotes(key), expected)
                  : fmt::format("{} gives {}, but that must be {}", inQuotes(key), value, expected),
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
    constexpr std::array<std::string_view, 5> kLevels{"or", "and", "== != < <= > >= in", "+ -",
                                                      "* // %"};
    if (level == kLevels.size()) {
      return indexed();
    }
    if (level == 2 && take("not")) {
      return add({"not", {operation(level)}});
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
    if (take("(")) {
      const std::size_t inner = choice();
      expect(")");
      return inner;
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
        call.operands[1] = choice();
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

Datum Expression::at(std::size_t term, const Lookup& lookup) const {
  const auto& [op, operands, value] = terms_[term];
  if (op == "name" || op == "literal") {
    return op == "name" ? lookup(value.text) : value;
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
  if (op == "[") {
    return entryOf(a, b);
  }
  if (op == "in" || op == "==" || op == "!=") {
    return numberFrom(
        static_cast<double>(op == "in" ? holds(b, a) : areEqual(a, b) == (op == "==")), a, b);
  }
  return numberFrom(arithmetic(op, a, b), a, b);
}

} // namespace vcost::model::transformer
