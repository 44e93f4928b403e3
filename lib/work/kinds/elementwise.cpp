// Functions of each element, casts and quantisation.

#include "work/evaluator.hpp"
#include "work/kinds/kinds.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace vcost::model::kinds {
namespace {

using work::Op;

struct Function {
  std::string_view name;
  Op op;
  /// Of one operand or two. It is not called with an unknown one.
  double (*apply)(double, double) = nullptr;
  bool givesBool = false;
  std::string_view title{};
};

constexpr double truth(bool holds) { return holds ? 1 : 0; }
double logistic(double x) { return 1 / (1 + std::exp(-x)); }

double geluByTanh(double x, double /*unused*/) {
  constexpr double kCubicTerm = 0.044715;
  return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + kCubicTerm * x * x * x)));
}

/// The first of those that cost the same names their work::Op.
constexpr auto kFunctions = std::to_array<Function>({
    {"abs", Op::Abs, [](double x, double) { return std::abs(x); }},
    {"asin", Op::Asin},
    {"cos", Op::Cos},
    {"erf", Op::Erf, [](double x, double) { return std::erf(x); }},
    {"exp", Op::Exp, [](double x, double) { return std::exp(x); }},
    {"gelu", Op::Gelu,
     [](double x, double) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2)); }, false,
     "Gelu"},
    {"gelu_tanh", Op::GeluTanh, geluByTanh, false, "Gelu"},
    {"is_finite", Op::IsFinite, nullptr, true},
    {"is_inf", Op::IsFinite, nullptr, true},
    {"is_nan", Op::IsFinite, nullptr, true},
    {"log", Op::Log, [](double x, double) { return std::log(x); }},
    {"negate", Op::Negate, [](double x, double) { return -x; }},
    {"not", Op::Not, [](double x, double) { return truth(x == 0); }, true},
    {"reciprocal", Op::Reciprocal, [](double x, double) { return 1 / x; }},
    {"relu", Op::Relu, [](double x, double) { return std::max(x, 0.0); }},
    {"round", Op::Round, [](double x, double) { return std::nearbyint(x); }},
    {"ceil", Op::Round, [](double x, double) { return std::ceil(x); }},
    {"floor", Op::Round, [](double x, double) { return std::floor(x); }},
    {"rsqrt", Op::Rsqrt},
    {"sigmoid", Op::Sigmoid, [](double x, double) { return logistic(x); }},
    {"sign", Op::Sign, [](double x, double) { return truth(x > 0) - truth(x < 0); }},
    {"sin", Op::Sin},
    {"sqrt", Op::Sqrt, [](double x, double) { return std::sqrt(x); }},
    {"square", Op::Square, [](double x, double) { return x * x; }},
    {"swish", Op::Swish, [](double x, double) { return x * logistic(x); }, false, "Swish"},
    {"silu", Op::Swish, [](double x, double) { return x * logistic(x); }},
    {"tan", Op::Tan},
    {"tanh", Op::Tanh, [](double x, double) { return std::tanh(x); }},
    {"add", Op::Add, [](double a, double b) { return a + b; }},
    {"atan2", Op::Atan2},
    {"bitwise", Op::Bitwise},
    {"compare", Op::Compare, nullptr, true},
    {"equal", Op::Compare, [](double a, double b) { return truth(a == b); }, true},
    {"not_equal", Op::Compare, [](double a, double b) { return truth(a != b); }, true},
    {"less", Op::Compare, [](double a, double b) { return truth(a < b); }, true},
    {"less_equal", Op::Compare, [](double a, double b) { return truth(a <= b); }, true},
    {"greater", Op::Compare, [](double a, double b) { return truth(a > b); }, true},
    {"greater_equal", Op::Compare, [](double a, double b) { return truth(a >= b); }, true},
    {"divide", Op::Divide, [](double a, double b) { return a / b; }},
    {"logical", Op::Logical, nullptr, true},
    {"and", Op::Logical, [](double a, double b) { return truth(a != 0 && b != 0); }, true},
    {"or", Op::Logical, [](double a, double b) { return truth(a != 0 || b != 0); }, true},
    {"xor", Op::Logical, [](double a, double b) { return truth((a != 0) != (b != 0)); }, true},
    {"maximum", Op::Maximum, [](double a, double b) { return std::max(a, b); }},
    {"minimum", Op::Minimum, [](double a, double b) { return std::min(a, b); }},
    {"multiply", Op::Multiply, [](double a, double b) { return a * b; }},
    {"power", Op::Power, [](double a, double b) { return std::pow(a, b); }},
    {"remainder", Op::Remainder, [](double a, double b) { return std::fmod(a, b); }},
    {"shift", Op::Shift},
    {"subtract", Op::Subtract, [](double a, double b) { return a - b; }},
    {"select", Op::Select},
});

/// The type in which the function computes: the widest, though a constant scalar widens nothing.
Element promotedType(const Site& site, Op op) {
  const auto rank = [](const Tensor& tensor) {
    const bool isLiteral = tensor.constant && tensor.extents().empty();
    return std::tuple(isFloating(tensor.element), !isLiteral, tensor.element != Element::Bool,
                      bitsOf(tensor.element));
  };
  const Tensor* widest = &site.input(op == Op::Select ? 1 : 0);
  const Tensor& last = site.input(arityOf(op) - 1);
  return (rank(last) > rank(*widest) ? &last : widest)->element;
}

Typed inferFunction(const Site& site, const Function& function) {
  Typed result{function.givesBool ? Element::Bool : promotedType(site, function.op),
               site.input().extents()};
  for (std::size_t index = 1; index != site.node->inputs.size(); ++index) {
    if (const Shape& other = site.input(index).extents(); other != result.shape) {
      result.shape = broadcastShapes(result.shape, other);
    }
  }
  return result;
}

Work lowerFunction(const Site& site, Op op) {
  work::Map map{op, promotedType(site, op), site.output().elements()};
  if (op == Op::Select) {
    map.operand = map.elements;
    map.fetchesOperand = true;
  } else if (arityOf(op) == 2) {
    const auto size = [](const Tensor* each) {
      return std::pair(each->elements(), !each->constant);
    };
    const Tensor* smaller = std::ranges::min({&site.input(1), &site.input(0)}, {}, size);
    map.operand = smaller->elements();
    map.fetchesOperand = !smaller->constant || map.operand > 1;
  }
  return {map};
}

/// The result, if one operand settles it whatever the other is.
double settledBy(std::string_view function, double known) {
  const bool settles = ((function == "and" || function == "multiply") && known == 0) ||
                       (function == "or" && known == 1) ||
                       ((function == "add" || function == "minimum") && hidesScore(known));
  return settles ? known : kUnknown;
}

double evaluateFunction(const Site& site, std::uint64_t position, const ElementReader& read,
                        const Function& function) {
  const Tensor& result = site.output();
  const auto operand = [&](std::size_t index) {
    const Shape& shape = site.input(index).extents();
    return read(index, shape == result.shape
                           ? position
                           : positionOf(coordinatesOf(position, result.extents()), shape));
  };
  const double a = operand(0);
  if (function.op == Op::Select) {
    if (!std::isnan(a)) {
      return operand(a != 0 ? 1 : 2);
    }
    const double chosen = operand(1);
    return chosen == operand(2) || (hidesScore(chosen) && hidesScore(operand(2))) ? chosen
                                                                                  : kUnknown;
  }
  const double b = arityOf(function.op) == 2 ? operand(1) : 0;
  if (std::isnan(a) || std::isnan(b) || function.apply == nullptr) {
    return settledBy(function.name, std::isnan(a) ? b : a);
  }
  return isFloating(result.element) ? function.apply(a, b) : std::trunc(function.apply(a, b));
}

Typed converted(const Site& site) {
  requireOfNode(site.node->has("to"), "the attribute 'to' is missing");
  return {elementIn(*site.node, "to", Element::F32), site.input().extents()};
}

Work lowerCast(const Site& site) {
  const Element from = site.input().element;
  const Element to = site.output().element;
  return {from == to ? work::Step(work::View{"a cast to the same type"})
                     : work::Cast{from, to, site.output().elements()}};
}

double evaluateCast(const Site& site, std::uint64_t position, const ElementReader& read) {
  const double value = read(0, position);
  if (isFloating(site.output().element) || std::isnan(value)) {
    return value;
  }
  return site.output().element == Element::Bool ? truth(value != 0) : std::trunc(value);
}

Work lowerQuantise(const Site& site) {
  return quantising(site.input().element, site.output().element, site.output().elements(),
                    site.input(1).elements());
}

Work lowerDequantise(const Site& site) {
  return dequantising(site.input().element, site.output().element, site.output().elements(),
                      site.input(1).elements());
}

} // namespace

std::size_t arityOf(Op op) {
  if (op == Op::Select) {
    return 3;
  }
  return op < Op::Add ? 1 : 2;
}

std::string_view nameOf(Op op) { return std::ranges::find(kFunctions, op, &Function::op)->name; }

std::optional<Op> functionNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &Function::name);
  return found == kFunctions.end() ? std::nullopt : std::optional(found->op);
}

void addElementwise(Table& table) {
  for (const Function& function : kFunctions) {
    const std::size_t arity = arityOf(function.op);
    table.push_back(
        {.name = std::string(function.name),
         .shapes = inferring({arity, arity},
                             [&](const Site& site) { return inferFunction(site, function); }),
         .lowering = [&](const Site& site) { return lowerFunction(site, function.op); },
         .shard = alignedIndices,
         .evaluate =
             [&](const Site& site, std::uint64_t position, const ElementReader& read) {
               return evaluateFunction(site, position, read, function);
             },
         .trait = Trait::Elementwise,
         .title = std::string(function.title)});
  }
  table.push_back({.name = "cast",
                   .shapes = inferring({1, 1, "to"}, converted),
                   .lowering = lowerCast,
                   .shard = alignedIndices,
                   .evaluate = evaluateCast,
                   .trait = Trait::Elementwise});
  // A scale and a zero point have an element for each block of the values, or are broadcast.
  table.push_back({.name = "quantise",
                   .shapes = inferring({2, 3, "to"}, converted),
                   .lowering = lowerQuantise,
                   .shard = alignedIndices});
  table.push_back({.name = "dequantise",
                   .shapes = inferring({2, 3, "to view"}, converted),
                   .lowering = lowerDequantise,
                   .shard = alignedIndices});
}

} // namespace vcost::model::kinds
