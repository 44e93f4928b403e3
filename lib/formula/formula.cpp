#include "formula/formula.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace vcost::formula {
namespace {

double fold(double soFar, List list, Reading reading) {
  for (const Count element : list) {
    soFar = reading == Reading::Sum ? soFar + element.real() : std::max(soFar, element.real());
  }
  return soFar;
}

} // namespace

std::optional<double> read(const ValueView& value, Reading reading) {
  using Kind = ValueView::Kind;
  if (value.kind() != Kind::List && value.kind() != Kind::Rows) {
    // A 2-D edge may be given as its number of rows.
    const bool readable = reading == Reading::Itself || reading == Reading::Length;
    return readable && value.kind() != Kind::Absent ? std::optional(value.real()) : std::nullopt;
  }
  if (reading == Reading::Itself) {
    return std::nullopt;
  }
  if (reading == Reading::Length) {
    return static_cast<double>(value.size());
  }
  double result = fold(0, value.list(), reading);
  for (const List row : value.rows()) {
    result = fold(result, row, reading);
  }
  return result;
}

double Formula::readTarget(const Step& step, const Target& target) {
  switch (step.operation) {
  case Operation::IpuKey:
    return (target.ipu().*step.ipuKey).real();
  case Operation::GpuKey:
    return (target.gpu().*step.gpuKey).real();
  case Operation::VectorWidth:
    return target.ipu().vectorWidth(step.type).real();
  case Operation::Clock:
    return target.clockHz();
  default:
    break;
  }
  if (const std::optional<double> extra = target.extra(*step.name)) {
    return *extra;
  }
  const std::string key = "extra." + *step.name;
  throw Error(ErrorCode::BadTarget,
              fmt::format("its formula needs the target key '{0}'; add --set {0}=NUMBER", key),
              key);
}

double Formula::combine(Operation operation, double left, double right) const {
  switch (operation) {
  case Operation::Add:
    return left + right;
  case Operation::Subtract:
    return left - right;
  case Operation::Multiply:
    return left * right;
  case Operation::Min:
    return std::min(left, right);
  case Operation::Max:
    return std::max(left, right);
  default:
    break;
  }
  if (right == 0) {
    throw Error(ErrorCode::BadField,
                fmt::format("with these fields, the formula {} divides by zero", inQuotes(text_)));
  }
  return left / right;
}

std::optional<double> Formula::evaluate(const Vertex& vertex, const Target& target,
                                        double builtin) const {
  std::array<double, kStackSize> stack;
  std::size_t size = 0;
  for (const Step& step : steps_) {
    switch (step.operation) {
    case Operation::Number:
      stack[size++] = step.number;
      break;
    case Operation::Field:
      if (const std::optional<double> value = read(vertex.value(step.key), step.reading)) {
        stack[size++] = *value;
        break;
      }
      return std::nullopt;
    case Operation::Builtin:
      stack[size++] = builtin;
      break;
    case Operation::IpuKey:
    case Operation::GpuKey:
    case Operation::VectorWidth:
    case Operation::Clock:
    case Operation::Extra:
      stack[size++] = readTarget(step, target);
      break;
    case Operation::Negate:
      stack[size - 1] = -stack[size - 1];
      break;
    case Operation::Ceil:
      stack[size - 1] = std::ceil(stack[size - 1]);
      break;
    case Operation::Floor:
      stack[size - 1] = std::floor(stack[size - 1]);
      break;
    default:
      --size;
      stack[size - 1] = combine(step.operation, stack[size - 1], stack[size]);
    }
  }
  return stack[0];
}

} // namespace vcost::formula
