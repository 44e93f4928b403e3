// Normalisations, recurrent layers and embeddings.

#include "frontends/onnx/shapes/rules.hpp"
#include <algorithm>

namespace vcost::model::shapes {

void alongAxis(const Operands& op) {
  static_cast<void>(dimensionOf(op.node().integer("axis", -1), op.shape(0).size()));
  keepShape(op);
}

void cumulate(const Operands& op) {
  keepShape(op);
  static_cast<void>(dimensionOf(op.scalar(1), op.shape(0).size()));
}

void keepShapeOfRankTwo(const Operands& op) { op.setShape(op.shape(0, 2)); }

void normaliseChannels(const Operands& op) {
  const Dims x = op.shape(0, 1);
  const Dims channels{x.size() > 1 ? x[1] : 1};
  op.setShape(x);
  for (std::size_t output = 1; output < op.node().outputs.size(); ++output) {
    op.setShape(channels, output);
  }
  // Before opset 9, the parameters may be for each position too.
  const bool isSpatial = op.node().integer("spatial", 1) != 0;
  for (std::size_t input = 1; isSpatial && input < op.node().inputs.size(); ++input) {
    requireAgreement(Dims{product(op.shape(input))} == channels,
                     "the channels of the input and a parameter", x, op.shape(input));
  }
}

/// Outputs 1 and 2 are the mean and the inverse deviation.
void normaliseLayer(const Operands& op) {
  Dims statistics = op.shape(0);
  const std::size_t axis = dimensionOf(op.node().integer("axis", -1), statistics.size());
  keepShape(op);
  std::fill(statistics.begin() + static_cast<std::ptrdiff_t>(axis), statistics.end(), 1);
  for (const std::size_t output : {1U, 2U}) {
    op.setType(Float32, output);
    op.setShape(statistics, output);
  }
  requireAgreement(broadcast(op.shape(0), op.shape(1)) == op.shape(0), "the input and the scale",
                   op.shape(0), op.shape(1));
}

void skipAndNormalise(const Operands& op) {
  op.setShape(op.shape(0), 3);
  normaliseLayer(op);
}

void skipAndNormaliseGroups(const Operands& op) {
  keepShapeOfRankTwo(op);
  op.setShape(op.shape(0), 1);
}

/// Quantised tables come with a scale, whose type the result has.
void embedAndNormalise(const Operands& op) {
  op.copyType(isFloating(op.input(2).element) ? 2 : 8);
  op.setType(Int32, 1);
  op.copyType(2, 2);
  const Dims tokens = op.shape(0, 2);
  const Dims shape = joined(tokens, {op.shape(2, 2).back()});
  op.setShape(shape);
  op.setShape({tokens[0]}, 1);
  op.setShape(shape, 2);
}

void recurrent(const Operands& op) {
  const Dims x = op.shape(0, 3);
  const Dims weights = op.shape(1, 3);
  // Quantised weights are stored transposed.
  const std::size_t summed = op.node().op == "com.microsoft.DynamicQuantizeLSTM" ? 1 : 2;
  requireAgreement(x.size() == 3 && x[2] == weights[summed], "the input and the weights", x,
                   weights);
  const std::int64_t directions = weights[0];
  const std::int64_t hidden = op.shape(2, 3)[summed];
  const bool batchFirst = op.flag("layout");
  op.setShape(batchFirst ? Dims{x[0], x[1], directions, hidden}
                         : Dims{x[0], directions, x[1], hidden});
  const Dims state = batchFirst ? Dims{x[0], directions, hidden} : Dims{directions, x[1], hidden};
  op.setShape(state, 1);
  op.setShape(state, 2);
}

} // namespace vcost::model::shapes
