#include "calibration/trace/operators.hpp"

#include "work/kinds/kinds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace vcost::calibration::trace {
namespace {

struct MapRule {
  std::string_view name; ///< Without "aten::", or the underscore of an in-place operator.
  std::string_view op;   ///< That of `gpu::Map` which costs about the same.
  std::size_t operands = 1;
  bool overwritesFirst = false; ///< Whether the first operand is only written.
};

constexpr auto kMapRules = std::to_array<MapRule>({
    {"add", "add", 2},
    {"sub", "subtract", 2},
    {"mul", "multiply", 2},
    {"div", "divide", 2},
    {"addcmul", "multiply", 3},
    {"addcdiv", "divide", 3},
    {"lerp", "multiply", 2},
    {"pow", "multiply", 2},
    {"where", "add", 3},
    {"masked_fill", "add", 2},
    {"neg", "relu"},
    {"abs", "relu"},
    {"relu", "relu"},
    {"clamp", "relu"},
    {"clamp_min", "relu"},
    {"threshold", "relu"},
    {"exp", "exp"},
    {"log", "exp"},
    {"sqrt", "exp"},
    {"rsqrt", "exp"},
    {"reciprocal", "exp"},
    {"tanh", "tanh"},
    {"sigmoid", "sigmoid"},
    {"silu", "silu"},
    {"erf", "erf"},
    {"gelu", "gelu"},
    {"threshold_backward", "multiply", 2},
    {"tanh_backward", "multiply", 2},
    {"sigmoid_backward", "multiply", 2},
    {"silu_backward", "silu", 2},
    {"gelu_backward", "gelu", 2},
    {"copy", "copy", 2, true},
    {"fill", "copy", 1, true},
});

const MapRule& mapRuleOf(std::string_view name) {
  constexpr std::string_view kLibrary = "aten::";
  name.remove_suffix(name.ends_with('_') ? 1 : 0);
  for (const MapRule& rule : kMapRules) {
    if (name.starts_with(kLibrary) && name.substr(kLibrary.size()) == rule.name) {
      return rule;
    }
  }
  leaveOut("no vertex stands for it");
}

/// The widest type among the operands that are no scalars, and a floating one if any is.
Element promotedType(const Call& call, std::size_t operands) {
  std::optional<Element> widest;
  for (std::size_t i = 0; i != operands; ++i) {
    if (!call.shape(i).empty()) {
      widest = std::max(widest.value_or(Element::Bool), call.type(i));
    }
  }
  return widest ? *widest : call.type(0);
}

} // namespace

Query elementwiseOf(const Run& run) {
  const std::string& name = *run.owner->name;
  const MapRule& rule = mapRuleOf(name);
  const Call call(*run.owner);
  Extents shape;
  Count bytesRead = 0;
  for (std::size_t i = 0; i != rule.operands; ++i) {
    shape = model::kinds::broadcastShapes(shape, call.shape(i));
    bytesRead += i == 0 && rule.overwritesFirst ? 0 : call.storedBytes(i);
  }
  const Element type = name.ends_with('_') ? call.type(0) : promotedType(call, rule.operands);
  const bool isCast = rule.name == "copy" && call.type(1) != type;
  const Count elements = volumeOf(shape);
  // PyTorch has vector loads only for dense operands, and its other kernels are far slower.
  Query query{fmt::format("gpu::Map<{},{}>", isCast ? "cast" : rule.op, spelling(type)),
              {{"elements", elements}},
              run.longestKernel().name->find("vectorized") != std::string::npos};
  const Count written = bytesOf(elements, type);
  constexpr auto kBinary =
      std::to_array<std::string_view>({"add", "subtract", "multiply", "divide"});
  const Count usualOperands = std::ranges::count(kBinary, rule.op) != 0 ? 2 : 1;
  if (bytesRead != usualOperands * written) {
    query.fields.emplace_back("bytes", bytesRead + written);
  }
  return query;
}

} // namespace vcost::calibration::trace
