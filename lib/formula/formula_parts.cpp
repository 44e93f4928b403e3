#include "core/target_keys.hpp"
#include "formula/formula.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::formula {

Formula Formula::number(double value) {
  Formula formula(fmt::format("{}", value), Precedence::Operand);
  formula.steps_.push_back({.operation = Operation::Number, .number = value});
  return formula;
}

Formula Formula::field(std::string_view name, Reading reading) {
  Formula formula(spell(name, reading), Precedence::Operand);
  formula.addField(std::string(name), reading);
  return formula;
}

Formula Formula::builtin() {
  Formula formula(std::string(kBuiltin), Precedence::Operand);
  formula.usesBuiltin_ = true;
  return std::move(formula).applying(Operation::Builtin, {});
}

Formula Formula::ceil(const Formula& operand) {
  return Formula(fmt::format("ceil({})", operand.text_), Precedence::Operand)
      .applying(Operation::Ceil, {&operand});
}

Formula Formula::floor(const Formula& operand) {
  return Formula(fmt::format("floor({})", operand.text_), Precedence::Operand)
      .applying(Operation::Floor, {&operand});
}

Formula Formula::max(const Formula& left, const Formula& right) {
  return Formula(fmt::format("max({}, {})", left.text_, right.text_), Precedence::Operand)
      .applying(Operation::Max, {&left, &right});
}

Formula Formula::operator+(const Formula& right) const {
  return Formula(text_ + " + " + right.textAsOperand(Precedence::Product), Precedence::Sum)
      .applying(Operation::Add, {this, &right});
}

Formula Formula::operator-(const Formula& right) const {
  return Formula(text_ + " - " + right.textAsOperand(Precedence::Product), Precedence::Sum)
      .applying(Operation::Subtract, {this, &right});
}

Formula Formula::operator*(const Formula& right) const {
  return Formula(textAsOperand(Precedence::Product) + '*' +
                     right.textAsOperand(Precedence::Operand),
                 Precedence::Product)
      .applying(Operation::Multiply, {this, &right});
}

Formula Formula::operator/(const Formula& right) const {
  return Formula(textAsOperand(Precedence::Product) + '/' +
                     right.textAsOperand(Precedence::Operand),
                 Precedence::Product)
      .applying(Operation::Divide, {this, &right});
}

void Formula::addField(std::string name, Reading reading) {
  inputs_.push_back({name, reading});
  addNamed(Operation::Field, std::move(name), reading);
}

void Formula::addTargetKey(std::string_view key, Reading reading) {
  addNamed(Operation::TargetKey, canonicalKey(key), reading);
}

void Formula::addNamed(Operation operation, std::string name, Reading reading) {
  Step& step = steps_.emplace_back(Step{operation, reading});
  step.name = std::make_shared<const std::string>(std::move(name));
  step.key = *step.name;
}

Formula Formula::applying(Operation operation, std::initializer_list<const Formula*> operands) && {
  std::size_t waiting = 0;
  for (const Formula* operand : operands) {
    steps_.insert(steps_.end(), operand->steps_.begin(), operand->steps_.end());
    inputs_.insert(inputs_.end(), operand->inputs_.begin(), operand->inputs_.end());
    usesBuiltin_ |= operand->usesBuiltin_;
    stackSize_ = std::max(stackSize_, waiting++ + operand->stackSize_);
  }
  if (stackSize_ > kStackSize) {
    throw Error(ErrorCode::Limit, "the formula is nested too deeply");
  }
  steps_.push_back({operation});
  return std::move(*this);
}

std::string Formula::textAsOperand(Precedence least) const {
  return precedence_ < least ? fmt::format("({})", text_) : text_;
}

} // namespace vcost::formula
