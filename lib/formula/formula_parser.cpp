#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "core/tuned_sets.hpp"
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

/// Recursive descent, which writes the steps in postfix order. Expression libraries do not serve:
/// they bind variables to addresses, so threads cannot share a formula, and they read no fields
/// that are lists, may be absent or have quoted names.
class Formula::Parser {
public:
  Parser(Formula& formula, std::string_view text, const Scope& scope, std::size_t termDepth)
      : formula_(&formula), scope_(&scope), text_(text), termDepth_(termDepth) {}

  void parseAll() {
    if (scope_->allowance != nullptr) {
      if (*scope_->allowance < text_.size()) {
        throw Error(ErrorCode::Limit, "with their terms written out for each vertex, the file's "
                                      "formulas may have at most 2^22 characters");
      }
      *scope_->allowance -= text_.size();
    }
    parseSum();
    if (peek(); at_ != text_.size()) {
      fail("expected + - * / or the end");
    }
    if (termDepth_ == 0 && !scope_->terms.empty()) {
      checkStack();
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
    } else if (const auto term = scope_->terms.find(name); term != scope_->terms.end()) {
      parseTerm(term->second);
    } else if (scope_->sets && name.starts_with(detail::kTunedGroup)) {
      at_ = start;
      emitTunable(name);
      at_ += name.size();
    } else {
      emitInput(name, Reading::Itself, start);
    }
  }

  void parseTerm(std::string_view text) {
    if (termDepth_ + 1 == kDeepestNesting) {
      fail(fmt::format("terms may nest {} deep, and none may use itself", kDeepestNesting - 1));
    }
    Parser(*formula_, text, *scope_, termDepth_ + 1).parseAll();
  }

  /// The limit on brackets does not bound the stack, since each term may have as many.
  void checkStack() const {
    std::size_t size = 0;
    for (const Step& step : formula_->steps_) {
      const Operation operation = step.operation;
      size += operation <= Operation::Tunable ? 1 : 0;
      size -= operation >= Operation::Pow || operation == Operation::Skip ||
                      operation == Operation::SkipIfZero
                  ? 1
                  : 0;
      if (size >= kStackSize) {
        fail("with its terms written out, it is nested too deeply");
      }
    }
  }

  void emitTunable(const std::string& name) {
    std::vector<std::string> known;
    for (std::uint32_t set = 0; const TunableSet& each : *scope_->sets) {
      for (std::uint32_t position = 0; const TunableSet::Number& number : each.numbers()) {
        known.push_back(fmt::format("{}{}.{}", detail::kTunedGroup, each.name(), number.name));
        if (known.back() == name) {
          formula_->steps_.push_back(
              {.operation = Operation::Tunable, .position = position, .set = set});
          formula_->usesTunables_ = true;
          return;
        }
        ++position;
      }
      ++set;
    }
    fail(fmt::format("{} is unknown; {}", inQuotes(name), suggest(name, "tunables", known)));
  }

  /// Makes the step at `index` jump to the next one that is emitted.
  void patchJump(std::size_t index) {
    formula_->steps_[index].skipped =
        static_cast<std::uint32_t>(formula_->steps_.size() - index - 1);
  }

  /// Only the branch that is taken is evaluated.
  void parseIf() {
    parseSum();
    constexpr std::array kComparisons{std::pair('<', Operation::Less),
                                      std::pair('>', Operation::Greater),
                                      std::pair('=', Operation::Equal)};
    for (const auto& [sign, comparison] : kComparisons) {
      if (take(sign)) {
        if (peek() == '=') {
          fail("a comparison is <, > or =; for <= or >=, use the opposite one and swap the "
               "branches");
        }
        parseSum();
        emit(comparison);
        break;
      }
    }
    expect(',');
    const std::size_t test = formula_->steps_.size();
    emit(Operation::SkipIfZero);
    parseSum();
    expect(',');
    const std::size_t leave = formula_->steps_.size();
    emit(Operation::Skip);
    patchJump(test);
    parseSum();
    patchJump(leave);
  }

  /// default(name, otherwise) or item(list, position, otherwise).
  void parseDefault(bool isItem) {
    peek();
    const std::size_t start = at_;
    std::string name = takeName();
    if (name.empty() || scope_->terms.contains(name)) {
      at_ = start;
      fail("expected the name of a field");
    }
    const std::size_t index = formula_->steps_.size();
    emitInput(std::move(name), isItem ? Reading::Length : Reading::Itself, start);
    Step& step = formula_->steps_[index];
    if (step.operation == Operation::Field) {
      step.operation = isItem ? Operation::ItemIfGiven : Operation::FieldIfGiven;
      formula_->inputs_.back().hasDefault = true;
    } else if (isItem) {
      fail("item takes a list of the query, and not one of the target");
    } else {
      step.operation = Operation::TargetKeyIfGiven;
    }
    expect(',');
    if (isItem) {
      peek();
      const auto [end, error] =
          std::from_chars(text_.data() + at_, text_.data() + text_.size(), step.position);
      if (error != std::errc()) {
        fail("expected a position, from 0");
      }
      at_ = static_cast<std::size_t>(end - text_.data());
      expect(',');
    }
    parseSum();
    patchJump(index);
  }

  /// The template argument that the next name stands for.
  const std::string& takeArgument() {
    peek();
    const std::size_t start = at_;
    const auto found = scope_->arguments.find(takeName());
    if (found == scope_->arguments.end()) {
      at_ = start;
      fail("expected the name of a parameter that \"for\" lists");
    }
    return found->second;
  }

  void parseOfType(bool isPeak) {
    const std::string& argument = takeArgument();
    const std::optional<Element> type = parseElement(argument);
    if (!type) {
      fail(fmt::format("{} is no type", inQuotes(argument)));
    }
    if (isPeak) {
      formula_->addTargetKey(keyFor(kMatrixRateGroup, *type), Reading::Itself);
    } else {
      emit(Operation::Number).number = bitsOf(*type);
    }
  }

  void parseIs() {
    const Argument argument(takeArgument());
    bool isAmong = false;
    expect(',');
    do {
      const std::string name = takeName();
      if (name.empty()) {
        fail("expected a template argument");
      }
      isAmong = isAmong || argument.isNamedBy(Argument(name));
    } while (take(','));
    emit(Operation::Number).number = isAmong ? 1 : 0;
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
    constexpr auto kOfOneNumber =
        std::to_array<std::pair<std::string_view, Operation>>({{"ceil", Operation::Ceil},
                                                               {"floor", Operation::Floor},
                                                               {"sqrt", Operation::Sqrt},
                                                               {"log2", Operation::Log2}});
    for (const auto& [name, operation] : kOfOneNumber) {
      if (function == name) {
        parseSum();
        emit(operation);
        return;
      }
    }
    if (function == "pow") {
      parseSum();
      expect(',');
      parseSum();
      emit(Operation::Pow);
    } else if (function == "if") {
      parseIf();
    } else if (function == "default" || function == "item") {
      parseDefault(function == "item");
    } else if (function == "bits" || function == "peak") {
      parseOfType(function == "peak");
    } else if (function == "is") {
      parseIs();
    } else {
      parseFold(function, start);
    }
  }

  void parseFold(const std::string& function, std::size_t start) {
    if (function == "length" || function == "sum") {
      if (!parseList(function == "sum" ? Reading::Sum : Reading::Length)) {
        fail(fmt::format("{} takes the name of a list field, and nothing else", function));
      }
    } else if (function != "min" && function != "max") {
      at_ = start;
      fail(fmt::format("the function {} is unknown; {}", inQuotes(function),
                       suggest(function, "functions",
                               {"ceil", "floor", "min", "max", "length", "sum", "sqrt", "log2",
                                "pow", "if", "default", "item", "bits", "peak", "is"})));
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
  const Scope* scope_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t depth_ = 0;
  std::size_t termDepth_;
};

Formula::Formula(std::string_view text, const Scope& scope) : text_(text) {
  Parser(*this, text_, scope, 0).parseAll();
}

Formula Formula::targetNumber(std::string_view key) {
  Formula formula(fmt::format("{}{}", kTargetPrefix, key), Precedence::Operand);
  formula.addTargetKey(key, Reading::Itself);
  return formula;
}

} // namespace vcost::formula
