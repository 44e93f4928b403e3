#pragma once

#include "vcost/lowering.hpp"

#include <array>
#include <string_view>

namespace vcost::model {

/// What stands for an element-wise operation on each kind of machine.
struct OpNames {
  work::Op op;
  std::string_view popops;
  /// The op of a `Map` vertex that takes about as long.
  std::string_view kernel;
};

[[nodiscard]] constexpr bool isUnary(work::Op op) { return op < work::Op::Add; }

[[nodiscard]] inline OpNames namesOf(work::Op op) {
  using enum work::Op;
  static constexpr auto kNames = std::to_array<OpNames>({
      {Abs, "ABSOLUTE", "relu"},
      {Asin, "ASIN", "tanh"},
      {Cos, "COS", "tanh"},
      {Erf, "ERF", "erf"},
      {Exp, "EXPONENT", "exp"},
      {Gelu, "GELU_ERF", "gelu"},
      {GeluTanh, "GELU", "gelu"},
      {IsFinite, "IS_FINITE", "relu"},
      {Log, "LOGARITHM", "exp"},
      {Negate, "NEGATE", "relu"},
      {Not, "LOGICAL_NOT", "relu"},
      {Reciprocal, "INVERSE", "divide"},
      {Relu, "RELU", "relu"},
      {Round, "ROUND", "relu"},
      {Rsqrt, "RSQRT", "exp"},
      {Sigmoid, "SIGMOID", "sigmoid"},
      {Sign, "SIGNUM", "relu"},
      {Sin, "SIN", "tanh"},
      {Sqrt, "SQRT", "exp"},
      {Square, "SQUARE", "relu"},
      {Swish, "SWISH", "silu"},
      {Tan, "TAN", "tanh"},
      {Tanh, "TANH", "tanh"},
      {Add, "ADD", "add"},
      {Atan2, "ATAN2", "tanh"},
      {Bitwise, "BITWISE_AND", "add"},
      {Compare, "LESS_THAN", "add"},
      {Divide, "DIVIDE", "divide"},
      {Logical, "LOGICAL_AND", "add"},
      {Maximum, "MAXIMUM", "add"},
      {Minimum, "MINIMUM", "add"},
      {Multiply, "MULTIPLY", "multiply"},
      {Power, "POWER", "exp"},
      {Remainder, "REMAINDER", "divide"},
      {Shift, "SHIFT_LEFT", "add"},
      {Subtract, "SUBTRACT", "add"},
      {Select, "", "add"},
  });
  static_assert(kNames.back().op == static_cast<work::Op>(kNames.size() - 1));
  return kNames.at(static_cast<std::size_t>(op));
}

} // namespace vcost::model
