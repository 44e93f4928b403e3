// onnxruntime's mixtures of experts.

#include "core/text.hpp"
#include "frontends/onnx/operators/table.hpp"

namespace vcost::model::operators {
namespace {

/// The inputs that hold the weights of each expert's first layer, its last, and its gate.
struct ExpertInputs {
  std::size_t up;
  std::size_t down;
  std::size_t gate;
  /// How far behind its weights a bias comes. Scales come between.
  std::size_t biasOffset;
};

/// As [experts, k, n]. Versions differ in the order of the axes, but not in the number of weights.
TensorId matricesAt(const Expansion& e, std::size_t input, bool narrows, bool hasScales) {
  const Tensor& stored = e.input(input);
  const bool isPacked = !isFloating(stored.element);
  const Element type = isPacked ? packedType(e.positive("expert_weight_bits", 4)) : stored.element;
  const Count weights = stored.elements() * bitsOf(stored.element) / bitsOf(type);
  const std::uint64_t experts = stored.extents(3).front();
  const std::uint64_t hidden = e.input(0).extents(1).back();
  const std::uint64_t width = max(weights / max(Count(experts) * hidden, 1), 1).value();
  const Shape shape = narrows ? Shape{experts, width, hidden} : Shape{experts, hidden, width};
  const TensorId matrices =
      e.b.apply("bitcast", {e.id(input)}, {{"shape", listOf(shape)}, {"to", attributeOf(type)}});
  return hasScales && e.has(input + 1) ? e.b.apply("dequantise", {matrices, e.id(input + 1)},
                                                   {{"to", attributeOf(e.input(0).element)}})
                                       : matrices;
}

Expand mixtureOfExperts(ExpertInputs at) {
  return [at](const Expansion& e) {
    const bool hasScales = at.biasOffset > 1;
    TensorIds operands{e.id(), e.id(1), matricesAt(e, at.up, false, hasScales),
                       matricesAt(e, at.down, true, hasScales), std::nullopt};
    if (e.has(at.gate)) {
      operands.back() = matricesAt(e, at.gate, false, hasScales);
    }
    for (const std::size_t weights : {at.up, at.down, at.gate}) {
      operands.push_back(e.idIfAny(weights + at.biasOffset));
    }
    std::string activation = lowercase(e.node().text("activation_type", "relu"));
    if (activation == "swiglu" || activation == "identity") {
      activation = activation == "swiglu" ? "swish" : "";
    }
    return TensorIds{e.b.apply("experts", std::move(operands),
                               {{"k", e.positive("k", 1)}, {"activation", activation}})};
  };
}

} // namespace

void addExperts(Table& table) {
  table.add("com.microsoft.MoE", 3, shapes::keepShape,
            mixtureOfExperts({.up = 2, .down = 4, .gate = 6, .biasOffset = 1}));
  table.add("com.microsoft.QMoE", 3, shapes::keepShape,
            mixtureOfExperts({.up = 2, .down = 5, .gate = 8, .biasOffset = 2}));
}

} // namespace vcost::model::operators
