#pragma once

#include "vcost/lowering.hpp"

#include <array>
#include <string_view>

namespace vcost::model {

/// What stands for an element-wise operation on each kind of machine.
struct OpNames {
  work::Op op;
  std::string_view popops;
  std::string_view xla;
};

[[nodiscard]] constexpr bool isUnary(work::Op op) { return op < work::Op::Add; }

[[nodiscard]] inline OpNames namesOf(work::Op op) {
  using enum work::Op;
  static constexpr auto kNames = std::to_array<OpNames>({
      {Abs, "ABSOLUTE", "abs"},
      {Asin, "ASIN", "asin"},
      {Cos, "COS", "cosine"},
      {Erf, "ERF", "erf"},
      {Exp, "EXPONENT", "exponential"},
      {Gelu, "GELU_ERF", "erf"},
      {GeluTanh, "GELU", "tanh"},
      {IsFinite, "IS_FINITE", "is-finite"},
      {Log, "LOGARITHM", "log"},
      {Negate, "NEGATE", "negate"},
      {Not, "LOGICAL_NOT", "not"},
      {Reciprocal, "INVERSE", "divide"},
      {Relu, "RELU", "maximum"},
      {Round, "ROUND", "round-nearest-even"},
      {Rsqrt, "RSQRT", "rsqrt"},
      {Sigmoid, "SIGMOID", "logistic"},
      {Sign, "SIGNUM", "sign"},
      {Sin, "SIN", "sine"},
      {Sqrt, "SQRT", "sqrt"},
      {Square, "SQUARE", "multiply"},
      {Swish, "SWISH", "logistic"},
      {Tan, "TAN", "tan"},
      {Tanh, "TANH", "tanh"},
      {Add, "ADD", "add"},
      {Atan2, "ATAN2", "atan2"},
      {Bitwise, "BITWISE_AND", "and"},
      {Compare, "LESS_THAN", "compare"},
      {Divide, "DIVIDE", "divide"},
      {Logical, "LOGICAL_AND", "and"},
      {Maximum, "MAXIMUM", "maximum"},
      {Minimum, "MINIMUM", "minimum"},
      {Multiply, "MULTIPLY", "multiply"},
      {Power, "POWER", "power"},
      {Remainder, "REMAINDER", "remainder"},
      {Shift, "SHIFT_LEFT", "shift-left"},
      {Subtract, "SUBTRACT", "subtract"},
      {Select, "", "select"},
  });
  static_assert(kNames.back().op == static_cast<work::Op>(kNames.size() - 1));
  return kNames.at(static_cast<std::size_t>(op));
}

} // namespace vcost::model
