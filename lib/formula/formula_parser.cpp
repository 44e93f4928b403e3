// The parser is our own because its grammar is: quoted field names, readings such as sum(rows), and
// target keys, each checked with a column and a suggestion. That is most of what is here.

#include "core/text.hpp"
#include "formula/formula.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace vcost::formula {
namespace {

constexpr std::string_view kTargetPrefix = "target.";

bool startsName(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

bool startsNumber(char letter) { return (letter >= '0' && letter <= '9') || letter == '.'; }

bool continuesName(char letter) { return startsName(letter) || startsNumber(letter); }

} // namespace

std::string spell(std::string_view field, Reading reading) {
  constexpr std::array<std::string_view, 4> kFunctions{"", "length", "sum", "max"};
  const bool isPlain = !field.empty() && startsName(field.front()) &&
                       std::all_of(field.begin(), field.end(), continuesName) &&
                       field != Formula::kBuiltin && !field.starts_with(kTargetPrefix);
  std::string name(field);
  if (!isPlain) {
    name.clear();
    for (const char letter : field) {
      name.append(letter == '\'' ? 2 : 1, letter);
    }
    name = fmt::format("'{}'", name);
  }
  return reading == Reading::Itself
             ? name
             : fmt::format("{}({})", kFunctions.at(static_cast<std::size_t>(reading)), name);
}

/// Recursive descent, which writes the steps in postfix order. Expression libraries bind variables
/// to addresses, so their formulas cannot be shared between threads. Nor do they read fields that
/// are lists, may be absent or have any name, or promise to evaluate without allocating.
class Formula::Parser {
public:
  explicit Parser(Formula& formula) : formula_(&formula), text_(formula.text_) {}

  void parseAll() {
    parseSum();
    if (peek(); at_ != text_.size()) {
      fail("expected + - * / or the end");
    }
  }

private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw Error(ErrorCode::BadInput,
                fmt::format("the formula {}, column {}: {}", inQuotes(text_), at_ + 1, problem));
  }

  char peek() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return at_ == text_.size() ? '\0' : text_[at_];
  }

  bool take(char wanted) {
    const bool found = peek() == wanted;
    at_ += found ? 1 : 0;
    return found;
  }

  void expect(char wanted) {
    if (!take(wanted)) {
      fail(fmt::format("expected '{}'", wanted));
    }
  }

  Step& emit(Operation operation) { return formula_->steps_.emplace_back(Step{operation}); }

  /// A field, or a key of the target, whose name began at `start`.
  void emitInput(std::string name, Reading reading, std::size_t start) {
    if (!name.starts_with(kTargetPrefix) || text_[start] == '\'') {
      formula_->addField(std::move(name), reading);
      return;
    }
    try {
      formula_->addTargetKey(name.substr(kTargetPrefix.size()), reading);
    } catch (const Error& error) {
      at_ = start;
      fail(error.what());
    }
  }

  void parseSum() {
    if (++depth_ > kDeepestNesting) {
      fail(fmt::format("brackets may nest {} deep", kDeepestNesting - 1));
    }
    formula_->stackSize_ = std::max(formula_->stackSize_, 3 * (depth_ + 1));
    parseProduct();
    for (char sign = peek(); take('+') || take('-'); sign = peek()) {
      parseProduct();
      emit(sign == '+' ? Operation::Add : Operation::Subtract);
    }
    --depth_;
  }

  void parseProduct() {
    parseSigned();
    for (char sign = peek(); take('*') || take('/'); sign = peek()) {
      parseSigned();
      emit(sign == '*' ? Operation::Multiply : Operation::Divide);
    }
  }

  void parseSigned() {
    const bool negated = take('-');
    parseOperand();
    if (negated) {
      emit(Operation::Negate);
    }
  }

  void parseOperand() {
    if (take('(')) {
      parseSum();
      expect(')');
    } else if (startsNumber(peek())) {
      parseNumber();
    } else if (peek() == '\'') {
      formula_->addField(takeName(), Reading::Itself);
    } else if (startsName(peek())) {
      parseNamed();
    } else {
      fail("expected a number, a name or '('");
    }
  }

  void parseNumber() {
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(),
                                              emit(Operation::Number).number);
    if (error != std::errc()) {
      fail("this number cannot be read");
    }
    at_ = static_cast<std::size_t>(end - text_.data());
  }

  /// A word, or any text in single quotes, where a quote is doubled. Empty if neither is next.
  std::string takeName() {
    std::string name;
    if (startsName(peek())) {
      while (at_ != text_.size() && continuesName(text_[at_])) {
        name += text_[at_++];
      }
      return name;
    }
    for (const std::size_t start = at_; text_.substr(at_).starts_with('\'');) {
      const std::size_t end = text_.find('\'', at_ + 1);
      if (end == std::string_view::npos) {
        fail("this quote is never closed");
      }
      const std::size_t from = at_ == start ? at_ + 1 : at_;
      name += text_.substr(from, end - from);
      at_ = end + 1;
    }
    return name;
  }

  void parseNamed() {
    const std::size_t start = at_;
    const std::string name = takeName();
    if (take('(')) {
      parseCall(name, start);
      expect(')');
    } else if (name == kBuiltin) {
      emit(Operation::Builtin);
      formula_->usesBuiltin_ = true;
    } else {
      emitInput(name, Reading::Itself, start);
    }
  }

  /// Reads the argument of a function of a list, if a lone name is all there is.
  bool parseList(Reading reading) {
    peek();
    const std::size_t start = at_;
    std::string name = takeName();
    if (name.empty() || peek() != ')') {
      at_ = start;
      return false;
    }
    emitInput(std::move(name), reading, start);
    return true;
  }

  void parseCall(const std::string& function, std::size_t start) {
    if (function == "ceil" || function == "floor") {
      parseSum();
      emit(function == "ceil" ? Operation::Ceil : Operation::Floor);
    } else if (function == "length" || function == "sum") {
      if (!parseList(function == "sum" ? Reading::Sum : Reading::Length)) {
        fail(fmt::format("{} takes the name of a list field, and nothing else", function));
      }
    } else if (function != "min" && function != "max") {
      at_ = start;
      fail(fmt::format(
          "the function {} is unknown; {}", inQuotes(function),
          suggest(function, "functions", {"ceil", "floor", "min", "max", "length", "sum"})));
    } else if (function == "min" || !parseList(Reading::Max)) {
      parseSum();
      expect(',');
      do {
        parseSum();
        emit(function == "min" ? Operation::Min : Operation::Max);
      } while (take(','));
    }
  }

  Formula* formula_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
};

Formula::Formula(std::string_view text) : text_(text) { Parser(*this).parseAll(); }

Formula Formula::targetNumber(std::string_view key) {
  Formula formula(fmt::format("{}{}", kTargetPrefix, key), Binding::Operand);
  formula.addTargetKey(key, Reading::Itself);
  return formula;
}

} // namespace vcost::formula
