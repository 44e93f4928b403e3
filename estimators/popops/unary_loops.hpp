#pragma once

#include "popops/loop_table.hpp"
#include "popops/unary_op.hpp"

namespace vcost::popops {

/// The inner loops over one operand. The figures are those of PopLibs 3.4.
inline constexpr auto kUnaryLoops = [] {
  using enum UnaryOp;
  using enum Type;
  // Operation, types, {cycles, elements} of a pass, and the same in place where that differs.
  return LoopTable<UnaryOp, kUnaryOpCount>{
      {Absolute, {Float, Half}, {5, 1}, perVector(1)},
      {Absolute, {Int}, {6, 1}},
      {Absolute, {LongLong}, {14, 1}},
      {Asin, {Float, Half}, {106, 1}},
      {BitwiseNot, {Short, UnsignedShort}, {2, 4}},
      {BitwiseNot, {Int, UnsignedInt}, perVector(1)},
      {BitwiseNot, {LongLong, UnsignedLongLong}, perVector(3)},
      {Cbrt, {Float}, perVector(27)},
      {Cbrt, {Half}, perVector(17)},
      {Ceil, {Float, Half}, perVector(2)},
      {Cos, {Float}, {2304, 1}},
      {Cos, {Half}, {25, 1}},
      {CountLeadingZeros, {Int, UnsignedInt}, {5, 1}},
      {Erf, {Float}, {41, 1}},
      {Erf, {Half}, {13, 1}},
      {Exponent, {Float}, {6, 2}},
      {Exponent, {Half}, {4, 4}},
      {Exponent2, {Float}, {6, 2}},
      {Exponent2, {Half}, {4, 4}},
      {ExponentMinusOne, {Float}, {8, 1}},
      {ExponentMinusOne, {Half}, perVector(5)},
      {Floor, {Float, Half}, perVector(2)},
      {GeluErf, {Float}, {22, 1}},
      {GeluErf, {Half}, {16, 1}},
      {Inverse, {Float}, {6, 2}},
      {Inverse, {Half}, {15, 4}},
      {IsFinite, {Float, Half}, perVector(5)},
      {IsInf, {Float}, perVector(3)},
      {IsInf, {Half}, perVector(5)},
      {IsNan, {Float, Half}, perVector(3)},
      {Logarithm, {Float}, {12, 2}, {14, 2}},
      {Logarithm, {Half}, {4, 4}, {6, 4}},
      {LogarithmOnePlus, {Float}, perVector(18)},
      {LogarithmOnePlus, {Half}, perVector(18), perVector(17)},
      {LogicalNot, {Bool}, {21, 1}, perVector(17)},
      {NearbyInt, {Float, Half}, perVector(2)},
      {Negate, {Float}, {2, 2}, {3, 2}},
      {Negate, {Half}, {2, 4}, {3, 4}},
      {Negate, {Int}, {6, 1}},
      {Negate, {LongLong}, {9, 1}},
      {Popcount, {Int, UnsignedInt}, {5, 1}},
      {Relu, {Float}, {3, 2}, {2, 2}},
      {Relu, {Half}, {3, 4}, {2, 4}},
      {Round, {Float, Half}, perVector(2)},
      {Rsqrt, {Float}, {8, 2}},
      {Rsqrt, {Half}, {19, 4}},
      {Sigmoid, {Float}, {12, 2}, {10, 2}},
      {Sigmoid, {Half}, {6, 4}, {4, 4}},
      {Signum, {Float, Half}, perVector(5)},
      {Signum, {Int}, {9, 1}},
      {Sin, {Float}, {2304, 1}},
      {Sin, {Half}, {25, 1}},
      {Sqrt, {Float}, {10, 2}},
      {Sqrt, {Half}, {23, 4}},
      {Sqrt, {Int}, {114, 1}},
      {Square, {Float}, {2, 2}},
      {Square, {Half}, {2, 4}},
      {Square, {Int, UnsignedInt}, perVector(1)},
      {Tan, {Float}, {5100, 1}},
      {Tan, {Half}, {5700, 1}},
      {Tanh, {Float}, {12, 2}, {10, 2}},
      {Tanh, {Half}, {4, 4}, {2, 4}},
      {Trunc, {Float}, {3, 2}, {4, 2}},
      {Trunc, {Half}, {11, 4}},
  };
}();

} // namespace vcost::popops
