// Operators that compute each element from the same element of their broadcast inputs.

#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace vcost::model::shapes {
namespace {

/// Folding takes a pass over the whole result for each operand, even a scalar one.
constexpr std::size_t kMostFoldedOperands = 64;

using Exact = std::optional<std::int64_t>;

/// An operator on two elements. Integers are folded apart, since a double cannot hold them all.
struct Arithmetic {
  double (*real)(double, double);
  Exact (*integer)(std::int64_t, std::int64_t) = nullptr;
};

template <typename Function> Arithmetic onEither(Function /*function*/) {
  return {[](double a, double b) -> double { return Function{}(a, b); },
          [](std::int64_t a, std::int64_t b) -> Exact { return Function{}(a, b); }};
}

bool divisible(std::int64_t a, std::int64_t b) {
  return b != 0 && (b != -1 || a != std::numeric_limits<std::int64_t>::min());
}

const Arithmetic* arithmeticOf(const Operands& op) {
  using I = std::int64_t;
  static const std::map<std::string_view, Arithmetic> kArithmetic{
      {"Add",
       {[](double a, double b) { return a + b; },
        [](I a, I b) { return __builtin_add_overflow(a, b, &a) ? Exact() : a; }}},
      {"Sub",
       {[](double a, double b) { return a - b; },
        [](I a, I b) { return __builtin_sub_overflow(a, b, &a) ? Exact() : a; }}},
      {"Mul",
       {[](double a, double b) { return a * b; },
        [](I a, I b) { return __builtin_mul_overflow(a, b, &a) ? Exact() : a; }}},
      {"Div",
       {[](double a, double b) { return a / b; },
        [](I a, I b) { return divisible(a, b) ? a / b : Exact(); }}},
      {"fmod",
       {[](double a, double b) { return std::fmod(a, b); },
        [](I a, I b) { return divisible(a, b) ? a % b : Exact(); }}},
      {"Mod",
       {[](double a, double b) { return a - (b * std::floor(a / b)); },
        [](I a, I b) {
          return divisible(a, b) ? (a % b) + (a % b != 0 && (a < 0) != (b < 0) ? b : 0) : Exact();
        }}},
      {"Pow", {[](double a, double b) { return std::pow(a, b); }}},
      {"Min", onEither([](auto a, auto b) { return std::min(a, b); })},
      {"Max", onEither([](auto a, auto b) { return std::max(a, b); })},
      {"Equal", onEither(std::equal_to<>())},
      {"Less", onEither(std::less<>())},
      {"LessOrEqual", onEither(std::less_equal<>())},
      {"Greater", onEither(std::greater<>())},
      {"GreaterOrEqual", onEither(std::greater_equal<>())},
      {"And", onEither(std::logical_and<>())},
      {"Or", onEither(std::logical_or<>())},
      {"Xor", onEither(std::not_equal_to<>())},
  };
  std::string_view name = op.node().op;
  if (name == "Sum") {
    name = "Add";
  } else if (name == "Mod" && op.flag("fmod")) {
    name = "fmod";
  }
  const auto found = kArithmetic.find(name);
  return found == kArithmetic.end() ? nullptr : &found->second;
}

/// Combines the inputs from left to right; nothing if an element is unknown or undefined.
template <typename Element, typename Read, typename Combine>
std::optional<std::vector<Element>> combineInputs(const Operands& op, const Dims& shape, Read read,
                                                  Combine combine) {
  std::vector<Element> result;
  bool defined = combine != nullptr;
  for (std::size_t input = 0; defined && input < op.node().inputs.size(); ++input) {
    const auto values = read(op.input(input));
    if (!values) {
      return std::nullopt;
    }
    const Dims from = op.shape(input);
    std::size_t next = 0;
    defined = allPositions(shape, [&](const Dims& at) {
      const Element value = values->at(offsetOf(at, from));
      if (input == 0) {
        result.push_back(value);
        return true;
      }
      const std::optional<Element> combined = combine(result[next], value);
      result[next++] = combined.value_or(0);
      return combined.has_value();
    });
  }
  return defined ? std::optional(result) : std::nullopt;
}

Dims broadcastInputs(const Operands& op) {
  Dims shape;
  for (std::size_t input = 0; input < op.node().inputs.size(); ++input) {
    shape = broadcast(shape, op.shape(input));
  }
  return shape;
}

} // namespace

void combination(const Operands& op) {
  // Before opset 7, the second operand is laid along any axes of the first.
  if (op.flag("broadcast") && op.has("axis")) {
    keepShape(op);
    return;
  }
  const Dims shape = broadcastInputs(op);
  op.setShape(shape);
  const Arithmetic* arithmetic = arithmeticOf(op);
  if (arithmetic == nullptr || !foldable(op.result()) ||
      op.node().inputs.size() > kMostFoldedOperands) {
    return;
  }
  if (arithmetic->integer != nullptr && op.input(0).integers) {
    if (const auto values =
            combineInputs<std::int64_t>(op, shape, integersOf, arithmetic->integer)) {
      storeIntegers(op.result(), *values);
    }
  } else if (const auto values = combineInputs<double>(op, shape, numbersOf, arithmetic->real)) {
    storeReals(op.result(), *values);
  }
}

void mapping(const Operands& op) {
  static const std::map<std::string_view, double (*)(double)> kFunctions{
      {"Abs", [](double x) { return std::abs(x); }},
      {"Ceil", [](double x) { return std::ceil(x); }},
      {"Floor", [](double x) { return std::floor(x); }},
      {"Neg", [](double x) { return -x; }},
      {"Not", [](double x) { return x == 0 ? 1.0 : 0.0; }},
      {"Reciprocal", [](double x) { return 1 / x; }},
      {"Relu", [](double x) { return std::max(x, 0.0); }},
      {"Round", [](double x) { return std::nearbyint(x); }},
      {"Sign", [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }},
      {"Sqrt", [](double x) { return std::sqrt(x); }},
  };
  op.setShape(op.shape(0));
  const auto function = kFunctions.find(op.node().op);
  auto values = function == kFunctions.end() ? std::nullopt : numbersOf(op.input(0));
  if (values && std::all_of(values->begin(), values->end(),
                            [](double value) { return std::abs(value) < 0x1p53; })) {
    std::transform(values->begin(), values->end(), values->begin(), function->second);
    storeReals(op.result(), *values);
  }
}

void clip(const Operands& op) {
  const Dims shape = op.shape(0);
  op.setShape(shape);
  if (integersOf(op.input(0)) == nullptr || op.has("min") || op.has("max")) {
    return;
  }
  Dims values = op.integers(0);
  for (std::int64_t& value : values) {
    value = op.has(1) ? std::max(value, op.scalar(1)) : value;
    value = op.has(2) ? std::min(value, op.scalar(2)) : value;
  }
  storeIntegers(op.result(), values);
}

void where(const Operands& op) {
  op.copyType(1);
  const std::vector<Dims> shapes{op.shape(0), op.shape(1), op.shape(2)};
  const Dims shape = broadcastInputs(op);
  op.setShape(shape);
  if (const Dims* conditions = integersOf(op.input(0))) {
    rearrange(op, shape, [&](const Dims& at) {
      const std::size_t chosen = conditions->at(offsetOf(at, shapes[0])) != 0 ? 1 : 2;
      return Source{chosen, offsetOf(at, shapes[chosen])};
    });
  }
}

void cast(const Operands& op) {
  op.setType(op.positive("to"));
  reinterpret(op, op.shape(0));
}

void dropout(const Operands& op) {
  op.setType(Boolean, 1);
  op.setShape(op.shape(0));
  op.setShape(op.shape(0), 1);
}

void bitCast(const Operands& op) {
  op.setType(op.positive("to"));
  keepShape(op);
}

void quantise(const Operands& op) {
  if (op.has(2)) {
    op.copyType(2);
  } else {
    op.setType(op.flag("output_dtype") ? op.positive("output_dtype") : std::int64_t{Uint8});
  }
  keepShape(op);
}

void dequantise(const Operands& op) {
  if (op.flag("output_dtype")) {
    op.setType(op.positive("output_dtype"));
  } else {
    op.copyType(1);
  }
  keepShape(op);
}

void quantiseDynamically(const Operands& op) {
  op.setType(Uint8);
  op.setType(Uint8, 2);
  op.setShape({}, 1);
  op.setShape({}, 2);
  keepShape(op);
}

/// Each quantised operand is followed by its scale and its zero point.
void quantisedCombination(const Operands& op) { op.setShape(broadcast(op.shape(0), op.shape(3))); }

void quantisedWhere(const Operands& op) {
  op.copyType(1);
  op.setShape(broadcast(op.shape(0), broadcast(op.shape(1), op.shape(4))));
}

/// One half of the last axis gates the other.
void gate(const Operands& op) {
  Dims shape = op.shape(0, 1);
  shape.back() /= 2;
  op.setShape(shape);
}

} // namespace vcost::model::shapes
