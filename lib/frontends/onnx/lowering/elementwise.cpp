// Operators whose every result follows from the elements at its own place.

#include "frontends/onnx/lowering/standard.hpp"
#include "work/site/elements.hpp"

#include <algorithm>

namespace vcost::model::lowering {
namespace {

using work::Op;

/// Combines the largest input with each of the others.
Work combine(const Site& site, Op op) {
  std::vector<const Tensor*> operands{&site.input()};
  for (std::size_t index = 1; index < site.node->inputs.size(); ++index) {
    operands.push_back(&site.input(index));
  }
  if (operands.size() == 1) {
    return {work::View{}};
  }
  operands.erase(std::max_element(operands.begin(), operands.end(), [](auto* a, auto* b) {
    return std::pair(a->elements(), !a->constant) < std::pair(b->elements(), !b->constant);
  }));
  Work steps;
  for (const Tensor* operand : operands) {
    steps.emplace_back(passWith(site, op, *operand));
  }
  return steps;
}

Lowering combining(Op op) {
  return [op](const Site& site) { return combine(site, op); };
}

Work lowerMean(const Site& site) {
  Work steps = combine(site, Op::Add);
  steps.emplace_back(passOver(site, Op::Multiply));
  return steps;
}

/// Compilers turn the usual exponents into cheaper operations.
Work lowerPow(const Site& site) {
  const Tensor& exponent = site.input(1);
  const auto is = [&](double value) {
    return exponent.reals == std::vector{value} ||
           (exponent.integers && exponent.integers->size() == 1 &&
            static_cast<double>(exponent.integers->front()) == value);
  };
  if (is(2) || is(0.5)) {
    return {passOver(site, is(2) ? Op::Square : Op::Sqrt)};
  }
  if (is(3)) {
    return {passOver(site, Op::Square), passOver(site, Op::Multiply, site.output().elements())};
  }
  work::Map power = passWith(site, Op::Power, exponent);
  power.type = site.typeOf(site.output());
  return {power};
}

Work lowerPRelu(const Site& site) {
  return {passOver(site, Op::Minimum), passWith(site, Op::Multiply, site.input(1)),
          passOver(site, Op::Relu), passOver(site, Op::Add, site.output().elements())};
}

Work lowerWhere(const Site& site) {
  work::Map select = passOver(site, Op::Select, site.output().elements());
  select.fetchesOperand = true;
  return {select};
}

Work lowerCast(const Site& site) {
  const Type from = site.typeOf(site.input());
  const Type to = site.typeOf(site.output());
  const bool isOverridden = site.floatType && isFloating(from) && isFloating(to);
  if (isOverridden || storedElement(site.input()) == storedElement(site.output())) {
    return {work::View{"a cast to the same type"}};
  }
  return {work::Cast{from, to, site.output().elements()}};
}

Work lowerBiasAdd(const Site& site) { return adding(site, 1) + adding(site, 2); }

/// The bias goes on both halves, and then one gates the other.
Work lowerBiasSplitGelu(const Site& site) {
  work::Map bias = passWith(site, Op::Add, site.input(1));
  bias.elements = site.input().elements();
  return {bias, passOver(site, Op::Gelu), passOver(site, Op::Multiply, site.output().elements())};
}

/// A step of a shift-and-xor generator for each element, and the way from its bits to the result.
Lowering drawing(std::vector<Op> shaping) {
  return [shaping = std::move(shaping)](const Site& site) {
    const Count elements = site.output().elements();
    Work steps{work::Map{Op::Shift, Type::Int, elements},
               work::Map{Op::Bitwise, Type::Int, elements, elements},
               work::Cast{Type::Int, Type::Float, elements}};
    for (const Op op : shaping) {
      steps.emplace_back(work::Map{op, Type::Float, elements});
    }
    return steps;
  };
}

} // namespace

void addElementwise(Lowerings& table) {
  addEach(table, "RandomUniform RandomUniformLike", drawing({Op::Multiply, Op::Add}));
  addEach(table, "RandomNormal RandomNormalLike",
          drawing({Op::Log, Op::Sqrt, Op::Cos, Op::Multiply, Op::Add}));
  addEach(table, "Add Sum", combining(Op::Add));
  addEach(table, "And Or Xor", combining(Op::Logical));
  addEach(table, "BitwiseAnd BitwiseOr BitwiseXor", combining(Op::Bitwise));
  addEach(table, "Equal Greater GreaterOrEqual Less LessOrEqual", combining(Op::Compare));
  addEach(table, "Cast CastLike", lowerCast);
  table.insert({
      {"Bernoulli", drawing({Op::Compare})},
      {"BitShift", combining(Op::Shift)},
      {"Div", combining(Op::Divide)},
      {"Max", combining(Op::Maximum)},
      {"Mean", lowerMean},
      {"Min", combining(Op::Minimum)},
      {"Mod", combining(Op::Remainder)},
      {"Mul", combining(Op::Multiply)},
      {"Pow", lowerPow},
      {"PRelu", lowerPRelu},
      {"Sub", combining(Op::Subtract)},
      {"Where", lowerWhere},
      {"com.microsoft.BiasAdd", lowerBiasAdd},
      {"com.microsoft.BiasSplitGelu", lowerBiasSplitGelu},
  });
}

} // namespace vcost::model::lowering
