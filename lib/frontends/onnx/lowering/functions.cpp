// Functions of one tensor, whether they are operators or the activations of others.

#include "core/text.hpp"
#include "frontends/onnx/lowering/standard.hpp"

#include <fmt/core.h>

namespace vcost::model::lowering {
namespace {

using work::Op;

/// One pass of a function.
struct Stage {
  Stage(Op stageOp) : op(stageOp) {}

  Op op;
  bool takesTensor = false; ///< Its second operand is an earlier value, and not a scalar.
};

Stage ofTensors(Op op) {
  Stage stage(op);
  stage.takesTensor = true;
  return stage;
}

struct Function {
  /// Separated by spaces.
  std::string_view operators;
  std::vector<Stage> stages;
  /// What else an attribute may call it.
  std::string_view aliases{};
};

const std::vector<Function>& functions() {
  using enum work::Op;
  static const Stage kSum = ofTensors(Add);
  static const Stage kProduct = ofTensors(Multiply);
  static const std::vector<Function> kFunctions{
      {"", {}, "Identity None"},
      {"Abs", {Abs}},
      {"Acos", {Asin, Subtract}},
      {"Acosh", {Square, Subtract, Sqrt, kSum, Log}},
      {"Affine ImageScaler", {Multiply, Add}},
      {"Asin", {Asin}},
      {"Asinh", {Square, Add, Sqrt, kSum, Log}},
      {"Atan", {Atan2}},
      {"Atanh", {Add, Subtract, ofTensors(Divide), Log, Multiply}},
      {"BitwiseNot", {Bitwise}},
      {"Ceil Floor Round", {Round}},
      {"Celu Elu Selu", {Minimum, Exp, Subtract, Multiply, Relu, kSum}},
      {"Clip", {Maximum, Minimum}},
      {"Cos", {Cos}},
      {"Cosh Sinh", {Exp, Reciprocal, kSum, Multiply}},
      {"Erf", {Erf}},
      {"Exp", {Exp}},
      {"", {Gelu}, "Gelu"},
      {"", {GeluTanh}, "FastGelu"},
      {"HardSigmoid", {Multiply, Add, Maximum, Minimum}},
      {"HardSwish", {Multiply, Add, Maximum, Minimum, kProduct}},
      {"IsInf IsNaN", {IsFinite}},
      {"LeakyRelu", {Multiply, ofTensors(Maximum)}},
      {"Log", {Log}},
      {"Mish", {Exp, Add, Log, Tanh, kProduct}},
      {"Neg", {Negate}},
      {"Not", {Not}},
      {"ParametricSoftplus", {Multiply, Exp, Add, Log, Multiply}},
      {"Reciprocal", {Reciprocal}},
      {"Relu", {Relu}},
      {"Scale", {Multiply}},
      {"ScaledTanh", {Multiply, Tanh, Multiply}},
      {"Shrink", {Maximum, Minimum, ofTensors(Subtract)}},
      {"Sigmoid", {Sigmoid}},
      {"Sign", {Sign}},
      {"Sin", {Sin}},
      {"Softplus", {Exp, Add, Log}},
      {"Softsign", {Abs, Add, ofTensors(Divide)}},
      {"Sqrt", {Sqrt}},
      {"Swish com.microsoft.QuickGelu", {Swish}, "QuickGelu Silu"},
      {"Tan", {Tan}},
      {"Tanh", {Tanh}},
      {"ThresholdedRelu", {Compare, Select}},
      {"Trilu com.microsoft.Trilu", {Select}},
  };
  return kFunctions;
}

Work passesOf(const Function& function, Type type, Count elements) {
  Work steps;
  steps.reserve(function.stages.size());
  for (const Stage& stage : function.stages) {
    steps.emplace_back(work::Map{stage.op, type, elements, stage.takesTensor ? elements : 1});
  }
  return steps;
}

/// onnxruntime's forms add a bias first.
Work lowerGelu(const Site& site) {
  const bool byTanh =
      site.node->op == "com.microsoft.FastGelu" || site.node->text("approximate", "none") == "tanh";
  return adding(site, 1) + Work{passOver(site, byTanh ? Op::GeluTanh : Op::Gelu)};
}

} // namespace

Work functionWork(std::string_view name, Type type, Count elements) {
  for (const Function& function : functions()) {
    for (const std::string_view names : {function.operators, function.aliases}) {
      for (const std::string_view each : split(names, ' ')) {
        if (equalsIgnoringCase(each, name)) {
          return passesOf(function, type, elements);
        }
      }
    }
  }
  shapes::reject(fmt::format("the activation {} is not known", inQuotes(name)));
}

Work activationAt(const Site& site) {
  const std::string name = site.node->text("activation", "");
  return name.empty() ? Work()
                      : functionWork(name, site.typeOf(site.output()), site.output().elements());
}

void addFunctions(Lowerings& table) {
  for (const Function& function : functions()) {
    if (!function.operators.empty()) {
      addEach(table, function.operators, [&function](const Site& site) {
        return passesOf(function, site.typeOf(site.input()), site.output().elements());
      });
    }
  }
  addEach(table, "Gelu com.microsoft.BiasGelu com.microsoft.FastGelu com.microsoft.Gelu",
          lowerGelu);
}

} // namespace vcost::model::lowering
