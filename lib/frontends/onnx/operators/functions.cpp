// Functions of one tensor, whether they are operators or the activations of others.

#include "core/text.hpp"
#include "frontends/onnx/operators/table.hpp"
#include "work/kinds/kinds.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>

namespace vcost::model::operators {
namespace {

struct Function {
  /// Separated by spaces.
  std::string_view operators;
  /// Postfix, of kinds, numbers, the operand "x", "again" for the latest value, and attributes with
  /// their defaults.
  std::string_view formula;
  shapes::Rule* infer = shapes::mapping;
  /// What else an attribute may call it.
  std::string_view aliases{};
};

constexpr auto kFunctions = std::to_array<Function>({
    {"", "x", nullptr, "Identity None"},
    {"", "x gelu", nullptr, "Gelu"},
    {"", "x gelu_tanh", nullptr, "FastGelu"},
    {"", "x min=0 maximum max=6 minimum", nullptr, "Clip"},
    {"Abs", "x abs"},
    {"Acos", "1.5707963 x asin subtract"},
    {"Acosh", "x square 1 subtract sqrt x add log"},
    {"Affine ImageScaler", "x alpha=1 multiply beta=0 add"},
    {"Asin", "x asin"},
    {"Asinh", "x square 1 add sqrt x add log"},
    {"Atan", "x 1 atan2"},
    {"Atanh", "x 1 add 1 x subtract divide log 0.5 multiply"},
    {"BitwiseNot", "x -1 bitwise"},
    {"Ceil", "x ceil"},
    {"Celu", "x 0 minimum alpha=1 divide exp 1 subtract alpha=1 multiply x relu add"},
    {"Elu", "x 0 minimum exp 1 subtract alpha=1 multiply x relu add"},
    {"Cos", "x cos"},
    {"Cosh", "x exp again reciprocal add 0.5 multiply"},
    {"Erf", "x erf"},
    {"Exp", "x exp"},
    {"Floor", "x floor"},
    {"HardSigmoid", "x alpha=0.2 multiply beta=0.5 add 0 maximum 1 minimum"},
    {"HardSwish", "x 0.1666667 multiply 0.5 add 0 maximum 1 minimum x multiply"},
    {"IsInf", "x is_inf", shapes::typed<shapes::Boolean, shapes::mapping>},
    {"IsNaN", "x is_nan", shapes::typed<shapes::Boolean, shapes::mapping>},
    {"LeakyRelu", "x alpha=0.01 multiply x maximum"},
    {"Log", "x log"},
    {"Mish", "x exp 1 add log tanh x multiply"},
    {"Neg", "x negate"},
    {"Not", "x not", shapes::typed<shapes::Boolean, shapes::mapping>},
    {"ParametricSoftplus", "x beta=1 multiply exp 1 add log alpha=1 multiply"},
    {"Reciprocal", "x reciprocal"},
    {"Relu", "x relu"},
    {"Round", "x round"},
    {"Scale", "x scale=1 multiply"},
    {"ScaledTanh", "x beta=1 multiply tanh alpha=1 multiply"},
    {"Selu", "x 0 minimum exp 1 subtract alpha=1.67326 multiply x relu add gamma=1.0507 multiply"},
    {"Shrink", "x x -0.5 maximum lambd=0.5 minimum subtract"},
    {"Sigmoid", "x sigmoid"},
    {"Sign", "x sign"},
    {"Sin", "x sin"},
    {"Sinh", "x exp again reciprocal subtract 0.5 multiply"},
    {"Softplus", "x exp 1 add log"},
    {"Softsign", "x x abs 1 add divide"},
    {"Sqrt", "x sqrt"},
    {"Swish com.microsoft.QuickGelu", "x swish", shapes::mapping, "QuickGelu Silu"},
    {"Tan", "x tan"},
    {"Tanh", "x tanh"},
    {"ThresholdedRelu", "x alpha=1 greater x 0 select"},
});

std::string_view formulaOf(std::string_view name) {
  for (const Function& function : kFunctions) {
    for (const std::string_view names : {function.operators, function.aliases}) {
      for (const std::string_view each : split(names, ' ')) {
        if (equalsIgnoringCase(each, name)) {
          return function.formula;
        }
      }
    }
  }
  rejectNode(fmt::format("the activation {} is not known", inQuotes(name)));
}

double numberIn(std::string_view word, const Node& node) {
  const std::size_t sign = word.find('=');
  double number = 0;
  std::from_chars(word.begin() + (sign + 1), word.end(), number);
  return sign == std::string_view::npos ? number : node.real(word.substr(0, sign), number);
}

TensorId expandFormula(const Expansion& e, std::string_view formula, TensorId x) {
  TensorIds stack;
  for (const std::string_view word : split(formula, ' ')) {
    if (const std::optional<work::Op> op = kinds::functionNamed(word)) {
      const auto first = stack.end() - static_cast<std::ptrdiff_t>(kinds::arityOf(*op));
      *first = e.b.map(word, {first, stack.end()});
      stack.erase(first + 1, stack.end());
    } else if (word == "x" || word == "again") {
      stack.push_back(word == "x" ? x : stack.back());
    } else {
      stack.emplace_back(e.b.constant(numberIn(word, e.node()), e.b[x].element));
    }
  }
  return stack.back().value_or(x);
}

/// onnxruntime's forms add a bias first.
TensorIds gelu(const Expansion& e) {
  const bool byTanh =
      e.node().op == "com.microsoft.FastGelu" || e.node().text("approximate", "none") == "tanh";
  return {e.b.map(byTanh ? "gelu_tanh" : "gelu", {e.with("add", e.id(), 1)})};
}

} // namespace

TensorId applied(const Expansion& e, std::string_view function, TensorId x) {
  return expandFormula(e, formulaOf(function), x);
}

TensorId activated(const Expansion& e, TensorId x) {
  const std::string name = e.node().text("activation", "");
  return name.empty() ? x : applied(e, name, x);
}

Work functionWork(std::string_view function, Element type, Count elements) {
  Work steps;
  bool followsTensor = false;
  for (const std::string_view word : split(formulaOf(function), ' ')) {
    const std::optional<work::Op> op = kinds::functionNamed(word);
    if (op) {
      steps.emplace_back(
          work::Map{*op, type, elements, followsTensor && kinds::arityOf(*op) == 2 ? elements : 1});
    }
    followsTensor = op || word == "x";
  }
  return steps;
}

void addFunctions(Table& table) {
  for (const Function& function : kFunctions) {
    if (!function.operators.empty()) {
      table.add(function.operators, 1, function.infer, [&function](const Expansion& e) {
        return TensorIds{expandFormula(e, function.formula, e.id())};
      });
    }
  }
  table.add("Gelu com.microsoft.FastGelu com.microsoft.Gelu", 1, shapes::keepShape, gelu);
  table.add("com.microsoft.BiasGelu", 2, shapes::keepShape, gelu);
}

} // namespace vcost::model::operators
