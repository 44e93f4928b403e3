// Operators whose every result follows from the elements at its own place.

#include "frontends/onnx/lowering/standard.hpp"

#include <algorithm>

namespace vcost::model::lowering {
namespace {

using work::Op;

/// One pass of a function of a single tensor.
struct Stage {
  Stage(Op stageOp) : op(stageOp) {}

  Op op;
  bool takesTensor = false; ///< Its second operand is an earlier value, and not a scalar.
};

Stage ofTensors(Op op) {
  Stage stage(op);
  stage.takesTensor = true;
  return stage;
}

Lowering stages(std::vector<Stage> all) {
  return [all = std::move(all)](const Site& site) {
    Work steps;
    for (const Stage& stage : all) {
      work::Map pass = passOver(site, stage.op, stage.takesTensor ? site.output().elements() : 1);
      pass.type = site.typeOf(site.input());
      steps.emplace_back(pass);
    }
    return steps;
  };
}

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
  if (from == to) {
    return {work::View{"a cast to the same type"}};
  }
  return {work::Cast{from, to, site.output().elements()}};
}

Work lowerQuantize(const Site& site) {
  const Type real = site.typeOf(site.input());
  const Count elements = site.output().elements();
  Work steps{work::Map{Op::Multiply, real, elements, site.input(1).elements()}};
  for (const Op op : {Op::Round, Op::Add, Op::Maximum, Op::Minimum}) {
    steps.emplace_back(work::Map{op, real, elements});
  }
  steps.emplace_back(work::Cast{real, site.typeOf(site.output()), elements});
  return steps;
}

Work lowerDequantize(const Site& site) {
  return {
      work::Cast{site.typeOf(site.input()), site.typeOf(site.output()), site.output().elements()},
      passOver(site, Op::Subtract), passWith(site, Op::Multiply, site.input(1))};
}

void addFunctions(Lowerings& table) {
  using enum work::Op;
  const Stage sum = ofTensors(Add);
  const Stage product = ofTensors(Multiply);
  table.insert({
      {"Abs", stages({Abs})},
      {"Acos", stages({Asin, Subtract})},
      {"Acosh", stages({Square, Subtract, Sqrt, sum, Log})},
      {"Asin", stages({Asin})},
      {"Asinh", stages({Square, Add, Sqrt, sum, Log})},
      {"Atan", stages({Atan2})},
      {"Atanh", stages({Add, Subtract, ofTensors(Divide), Log, Multiply})},
      {"BitwiseNot", stages({Bitwise})},
      {"Clip", stages({Maximum, Minimum})},
      {"Cos", stages({Cos})},
      {"Erf", stages({Erf})},
      {"Exp", stages({Exp})},
      {"Gelu", stages({Gelu})},
      {"HardSigmoid", stages({Multiply, Add, Maximum, Minimum})},
      {"HardSwish", stages({Multiply, Add, Maximum, Minimum, product})},
      {"LeakyRelu", stages({Multiply, ofTensors(Maximum)})},
      {"Log", stages({Log})},
      {"Mish", stages({Exp, Add, Log, Tanh, product})},
      {"Neg", stages({Negate})},
      {"Not", stages({Not})},
      {"Reciprocal", stages({Reciprocal})},
      {"Relu", stages({Relu})},
      {"Shrink", stages({Maximum, Minimum, ofTensors(Subtract)})},
      {"Sigmoid", stages({Sigmoid})},
      {"Sign", stages({Sign})},
      {"Sin", stages({Sin})},
      {"Softplus", stages({Exp, Add, Log})},
      {"Softsign", stages({Abs, Add, ofTensors(Divide)})},
      {"Sqrt", stages({Sqrt})},
      {"Swish", stages({Swish})},
      {"Tan", stages({Tan})},
      {"Tanh", stages({Tanh})},
  });
  addEach(table, {"Ceil", "Floor", "Round"}, stages({Round}));
  addEach(table, {"Celu", "Elu", "Selu"}, stages({Minimum, Exp, Subtract, Multiply, Relu, sum}));
  addEach(table, {"Cosh", "Sinh"}, stages({Exp, Reciprocal, sum, Multiply}));
  addEach(table, {"IsInf", "IsNaN"}, stages({IsFinite}));
  table["ThresholdedRelu"] = stages({Compare, Select});
  table["Trilu"] = stages({Select});
}

} // namespace

void addElementwise(Lowerings& table) {
  addFunctions(table);
  addEach(table, {"Add", "Sum"}, combining(Op::Add));
  addEach(table, {"And", "Or", "Xor"}, combining(Op::Logical));
  addEach(table, {"BitwiseAnd", "BitwiseOr", "BitwiseXor"}, combining(Op::Bitwise));
  addEach(table, {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"},
          combining(Op::Compare));
  addEach(table, {"Cast", "CastLike"}, lowerCast);
  table.insert({
      {"BitShift", combining(Op::Shift)},
      {"DequantizeLinear", lowerDequantize},
      {"Div", combining(Op::Divide)},
      {"Max", combining(Op::Maximum)},
      {"Mean", lowerMean},
      {"Min", combining(Op::Minimum)},
      {"Mod", combining(Op::Remainder)},
      {"Mul", combining(Op::Multiply)},
      {"Pow", lowerPow},
      {"PRelu", lowerPRelu},
      {"QuantizeLinear", lowerQuantize},
      {"Sub", combining(Op::Subtract)},
      {"Where", lowerWhere},
  });
}

} // namespace vcost::model::lowering
