#pragma once

#include "vcost/count.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace vcost::popops {

enum class UnaryOp : std::uint8_t {
  Absolute,
  Asin,
  BitwiseNot,
  Cbrt,
  Ceil,
  Cos,
  CountLeadingZeros,
  Erf,
  Exponent,
  Exponent2,
  ExponentMinusOne,
  Floor,
  GeluErf,
  Inverse,
  IsFinite,
  IsInf,
  IsNan,
  Logarithm,
  LogarithmOnePlus,
  LogicalNot,
  NearbyInt,
  Negate,
  Popcount,
  Relu,
  Round,
  Rsqrt,
  Sigmoid,
  Signum,
  Sin,
  Sqrt,
  Square,
  Tan,
  Tanh,
  Trunc,
};

inline constexpr std::size_t kUnaryOpCount = static_cast<std::size_t>(UnaryOp::Trunc) + 1;

[[nodiscard]] constexpr std::string_view spelling(UnaryOp op) {
  constexpr std::array<std::string_view, kUnaryOpCount> kNames{
      "popops::expr::UnaryOpType::ABSOLUTE",
      "popops::expr::UnaryOpType::ASIN",
      "popops::expr::UnaryOpType::BITWISE_NOT",
      "popops::expr::UnaryOpType::CBRT",
      "popops::expr::UnaryOpType::CEIL",
      "popops::expr::UnaryOpType::COS",
      "popops::expr::UnaryOpType::COUNT_LEADING_ZEROS",
      "popops::expr::UnaryOpType::ERF",
      "popops::expr::UnaryOpType::EXPONENT",
      "popops::expr::UnaryOpType::EXPONENT2",
      "popops::expr::UnaryOpType::EXPONENT_MINUS_ONE",
      "popops::expr::UnaryOpType::FLOOR",
      "popops::expr::UnaryOpType::GELU_ERF",
      "popops::expr::UnaryOpType::INVERSE",
      "popops::expr::UnaryOpType::IS_FINITE",
      "popops::expr::UnaryOpType::IS_INF",
      "popops::expr::UnaryOpType::IS_NAN",
      "popops::expr::UnaryOpType::LOGARITHM",
      "popops::expr::UnaryOpType::LOGARITHM_ONE_PLUS",
      "popops::expr::UnaryOpType::LOGICAL_NOT",
      "popops::expr::UnaryOpType::NEARBY_INT",
      "popops::expr::UnaryOpType::NEGATE",
      "popops::expr::UnaryOpType::POPCOUNT",
      "popops::expr::UnaryOpType::RELU",
      "popops::expr::UnaryOpType::ROUND",
      "popops::expr::UnaryOpType::RSQRT",
      "popops::expr::UnaryOpType::SIGMOID",
      "popops::expr::UnaryOpType::SIGNUM",
      "popops::expr::UnaryOpType::SIN",
      "popops::expr::UnaryOpType::SQRT",
      "popops::expr::UnaryOpType::SQUARE",
      "popops::expr::UnaryOpType::TAN",
      "popops::expr::UnaryOpType::TANH",
      "popops::expr::UnaryOpType::TRUNC",
  };
  return kNames.at(static_cast<std::size_t>(op));
}

/// Whether the result is a bool, whatever the type of the operand.
[[nodiscard]] constexpr bool yieldsBool(UnaryOp op) {
  using enum UnaryOp;
  return op == IsFinite || op == IsInf || op == IsNan || op == LogicalNot;
}

/// Any function of a number counts as one flop, however long it takes.
[[nodiscard]] constexpr Count flopsPerElement(UnaryOp op) {
  using enum UnaryOp;
  return op == BitwiseNot || op == CountLeadingZeros || op == LogicalNot || op == Popcount ? 0 : 1;
}

} // namespace vcost::popops
