#pragma once

// The stack machine that runs a formula.

#include "formula/formula.hpp"
#include "simd/vertices.hpp"

#include <array>
#include <optional>

namespace vcost::formula {

template <typename Real> Real Formula::transform(Operation operation, const Real& operand) {
  using simd::ceil, simd::floor, simd::sqrt, simd::exactLog2;
  switch (operation) {
  case Operation::Ceil:
    return ceil(operand);
  case Operation::Floor:
    return floor(operand);
  case Operation::Sqrt:
    return sqrt(operand);
  case Operation::Log2:
    return exactLog2(operand);
  default:
    return -operand;
  }
}

template <typename Real>
Real Formula::combine(Operation operation, const Real& left, const Real& right) {
  using simd::exactPow, simd::select;
  switch (operation) {
  case Operation::Add:
    return left + right;
  case Operation::Subtract:
    return left - right;
  case Operation::Multiply:
    return left * right;
  case Operation::Min: // Processors' own differ in what they make of a NaN.
    return select(right < left, right, left);
  case Operation::Max:
    return select(left < right, right, left);
  case Operation::Pow:
    return exactPow(left, right);
  case Operation::Less:
    return select(left < right, 1.0, 0.0);
  case Operation::Greater:
    return select(left > right, 1.0, 0.0);
  case Operation::Equal:
    return select(left == right, 1.0, 0.0);
  default:
    return left / right;
  }
}

template <typename Real>
std::optional<Real> Formula::evaluate(simd::Vertices<Real>& vertices, const Target& target,
                                      double builtin, TunedNumbers* tuned) const {
  const Vertex& vertex = vertices.vertex();
  std::array<Real, kStackSize> stack;
  std::size_t size = 0;
  for (auto next = steps_.begin(); next != steps_.end();) {
    const Step& step = *next++;
    switch (step.operation) {
    case Operation::Number:
      stack[size++] = step.number;
      break;
    case Operation::Field:
      if (const std::optional<double> value = read(vertex.value(step.key), step.reading)) {
        stack[size++] = vertices.spread(step.key, *value);
        break;
      }
      return std::nullopt;
    case Operation::Builtin:
      stack[size++] = builtin;
      break;
    case Operation::TargetKey:
      stack[size++] = readTarget(step, target);
      break;
    case Operation::Tunable:
      stack[size++] = tuned->read(step.set, step.position);
      break;
    case Operation::FieldIfGiven:
    case Operation::ItemIfGiven:
    case Operation::TargetKeyIfGiven:
      if (const std::optional<double> value = readIfGiven(step, vertex, target)) {
        const bool isField = step.operation == Operation::FieldIfGiven;
        stack[size++] = isField ? vertices.spread(step.key, *value) : Real(*value);
        next += step.skipped;
      }
      break;
    case Operation::Skip:
      next += step.skipped;
      break;
    case Operation::SkipIfZero:
      next += vertices.branch(stack[--size] == 0) ? step.skipped : 0;
      break;
    case Operation::Negate:
    case Operation::Ceil:
    case Operation::Floor:
    case Operation::Sqrt:
    case Operation::Log2:
      stack[size - 1] = transform(step.operation, stack[size - 1]);
      break;
    case Operation::Divide:
      vertices.demand(stack[size - 1] != 0, [&] { rejectDivision(); });
      [[fallthrough]];
    default:
      --size;
      stack[size - 1] = combine(step.operation, stack[size - 1], stack[size]);
    }
  }
  return stack[0];
}

} // namespace vcost::formula
