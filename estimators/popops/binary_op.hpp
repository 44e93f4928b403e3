#pragma once

#include "vcost/count.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace vcost::popops {

enum class BinaryOp : std::uint8_t {
  Add,
  Atan2,
  BitwiseAnd,
  BitwiseOr,
  BitwiseXnor,
  BitwiseXor,
  Divide,
  Equal,
  GreaterThan,
  GreaterThanEqual,
  InvStdDevToVariance,
  LessThan,
  LessThanEqual,
  LogicalAnd,
  LogicalOr,
  Maximum,
  Minimum,
  Multiply,
  NotEqual,
  Power,
  Remainder,
  ShiftLeft,
  ShiftRight,
  ShiftRightSignExtend,
  Subtract,
  VarianceToInvStdDev,
};

inline constexpr std::size_t kBinaryOpCount =
    static_cast<std::size_t>(BinaryOp::VarianceToInvStdDev) + 1;

[[nodiscard]] constexpr std::string_view spelling(BinaryOp op) {
  constexpr std::array<std::string_view, kBinaryOpCount> kNames{
      "popops::expr::BinaryOpType::ADD",
      "popops::expr::BinaryOpType::ATAN2",
      "popops::expr::BinaryOpType::BITWISE_AND",
      "popops::expr::BinaryOpType::BITWISE_OR",
      "popops::expr::BinaryOpType::BITWISE_XNOR",
      "popops::expr::BinaryOpType::BITWISE_XOR",
      "popops::expr::BinaryOpType::DIVIDE",
      "popops::expr::BinaryOpType::EQUAL",
      "popops::expr::BinaryOpType::GREATER_THAN",
      "popops::expr::BinaryOpType::GREATER_THAN_EQUAL",
      "popops::expr::BinaryOpType::INV_STD_DEV_TO_VARIANCE",
      "popops::expr::BinaryOpType::LESS_THAN",
      "popops::expr::BinaryOpType::LESS_THAN_EQUAL",
      "popops::expr::BinaryOpType::LOGICAL_AND",
      "popops::expr::BinaryOpType::LOGICAL_OR",
      "popops::expr::BinaryOpType::MAXIMUM",
      "popops::expr::BinaryOpType::MINIMUM",
      "popops::expr::BinaryOpType::MULTIPLY",
      "popops::expr::BinaryOpType::NOT_EQUAL",
      "popops::expr::BinaryOpType::POWER",
      "popops::expr::BinaryOpType::REMAINDER",
      "popops::expr::BinaryOpType::SHIFT_LEFT",
      "popops::expr::BinaryOpType::SHIFT_RIGHT",
      "popops::expr::BinaryOpType::SHIFT_RIGHT_SIGN_EXTEND",
      "popops::expr::BinaryOpType::SUBTRACT",
      "popops::expr::BinaryOpType::VARIANCE_TO_INV_STD_DEV",
  };
  return kNames.at(static_cast<std::size_t>(op));
}

/// Whether the result is a bool, whatever the type of the operands.
[[nodiscard]] constexpr bool yieldsBool(BinaryOp op) {
  using enum BinaryOp;
  return op == Equal || op == NotEqual || op == GreaterThan || op == GreaterThanEqual ||
         op == LessThan || op == LessThanEqual || op == LogicalAnd || op == LogicalOr;
}

[[nodiscard]] constexpr Count flopsPerElement(BinaryOp op) {
  using enum BinaryOp;
  switch (op) {
  case BitwiseAnd:
  case BitwiseOr:
  case BitwiseXnor:
  case BitwiseXor:
  case ShiftLeft:
  case ShiftRight:
  case ShiftRightSignExtend:
    return 0;
  case InvStdDevToVariance:
  case VarianceToInvStdDev:
    return 2;
  case Remainder:
    return 3;
  default:
    return 1;
  }
}

} // namespace vcost::popops
