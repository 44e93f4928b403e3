// Softmax, the normalisations, and the layers and losses that are built on them.

#include "frontends/onnx/operators/table.hpp"

namespace vcost::model::operators {
namespace {

using work::Op;
using Fold = work::Reduce::Kind;

Axes axesFrom(std::size_t first, std::size_t rank) {
  return shapes::between(shapes::firstAxes(rank), first, rank);
}

/// Before opset 13, a row is all the dimensions from the axis on.
Axes softmaxAxes(const Site& site) {
  const std::size_t rank = site.input().extents(1).size();
  const bool isFlattened = site.node->integer("opset", site.node->opset) < 13 && rank > 1;
  return isFlattened ? axesFrom(axisAt(site, 1), rank) : Axes{integerOf(axisAt(site, -1))};
}

Count softmaxLength(const Site& site) {
  Count length = 1;
  for (const std::int64_t axis : softmaxAxes(site)) {
    length *= site.input().extents()[static_cast<std::size_t>(axis)];
  }
  return length;
}

TensorIds softmax(const Expansion& e) { return {softmaxOf(e, e.with("add", e.id(), 1))}; }

/// Of the first input, in rows of this length.
Work logSoftmaxOf(const Site& site, Count length) {
  const Element type = site.input().element;
  const Count elements = site.input().elements();
  const Count rows = elements / length;
  const work::Map shift{Op::Subtract, type, elements, rows};
  return {reduceTo(site, Fold::Extreme, rows), shift,
          work::Map{Op::Exp, type, elements},  reduceTo(site, Fold::Sum, rows),
          work::Map{Op::Log, type, rows},      shift};
}

Work lowerLogSoftmax(const Site& site) { return logSoftmaxOf(site, softmaxLength(site)); }

Work lowerHardmax(const Site& site) {
  const Count rows = site.input().elements() / softmaxLength(site);
  return {reduceTo(site, Fold::IndexOfExtreme, rows), mapOverOutput(site, Op::Compare, rows)};
}

Work lowerLikelihoodLoss(const Site& site) {
  const Element type = site.input().element;
  const Count labels = max(site.input(1).elements(), 1);
  Work steps{work::Gather{type, labels}, work::Map{Op::Negate, type, labels}};
  if (site.hasInput(2)) {
    steps = steps + Work{work::Gather{type, labels}, work::Map{Op::Multiply, type, labels, labels}};
  }
  if (site.node->text("reduction", "mean") != "none") {
    steps.emplace_back(work::Reduce{Fold::Sum, type, 1, labels});
  }
  return steps;
}

Work lowerCrossEntropy(const Site& site) {
  const bool isEmpty = site.input().elements() == 0;
  return (isEmpty ? Work() : logSoftmaxOf(site, site.input().extents(2)[1])) +
         lowerLikelihoodLoss(site);
}

Expand normalisingLastAxes(std::string_view kind) {
  return [kind](const Expansion& e) {
    const Axes axes = axesFrom(axisAt(e.site, -1), e.shape(0).size());
    return TensorIds{e.b.apply(kind, {e.id(), e.idIfAny(1), e.idIfAny(2)}, {{"axes", axes}})};
  };
}

/// The inputs are the operand, the residual, the scale, a LayerNorm's shift, and a bias.
TensorIds skipLayerNorm(const Expansion& e) {
  const TensorId sum = e.with("add", e.with("add", e.id(), 4), 1);
  return {e.b.layerNorm(sum, e.id(2), e.idIfAny(3)), std::nullopt, std::nullopt, sum};
}

TensorIds skipRmsNorm(const Expansion& e) {
  const TensorId sum = e.with("add", e.with("add", e.id(), 3), 1);
  return {e.b.rmsNorm(sum, e.id(2)), std::nullopt, std::nullopt, sum};
}

/// The embeddings of each token, its position and its segment are summed.
Work lowerEmbedding(const Site& site) {
  const Count columns = site.output().extents(1).back();
  const work::Rows rows{work::Rows::Kind::LayerNorm,
                        site.output().element,
                        site.output().elements() / columns,
                        columns,
                        true,
                        true};
  Work steps;
  for (const std::size_t table : {2U, 3U, 4U}) {
    if (!site.hasInput(table)) {
      continue;
    }
    const Element stored = site.input(table).element;
    steps.emplace_back(work::Gather{stored, rows.rows, rows.columns});
    if (!isFloating(stored)) {
      steps = steps + dequantising(stored, rows.type, site.output().elements());
    }
    if (table != 2) {
      steps.emplace_back(mapOverOutput(site, Op::Add, site.output().elements()));
    }
  }
  return steps + Work{rows};
}

TensorId affine(const Expansion& e, TensorId x) {
  return e.withChannels("add", e.withChannels("multiply", x, 1), 2);
}

/// Normalises each of so many parts of each image, then applies each channel's scale and bias.
TensorId normalisedParts(const Expansion& e, TensorId x, Count parts) {
  const Shape shape = e.b[x].extents(2);
  const TensorId rows =
      e.reshaped(x, {shape[0], parts.value(), (volumeFrom(shape, 1) / parts).value()});
  return affine(e, e.reshaped(e.b.layerNorm(rows), shape));
}

TensorIds instanceNorm(const Expansion& e) {
  return {normalisedParts(e, e.id(), e.shape(0, 2)[1])};
}

TensorIds groupNorm(const Expansion& e) {
  return {normalisedParts(e, e.id(), e.positive("num_groups", 1))};
}

/// onnxruntime's may add a residual and a bias first, and end with a Swish.
TensorIds fusedGroupNorm(const Expansion& e) {
  const TensorId sum = e.with("add", e.with("add", e.id(), 3), 4);
  const TensorId result =
      e.asStored(normalisedParts(e, e.channelsFirst(sum), e.positive("groups")));
  return {e.flag("activation") ? e.b.map("swish", {result}) : result, sum};
}

TensorIds lpNorm(const Expansion& e) {
  return {e.b.apply("rms_norm", {e.id()}, {{"axes", Axes{e.node().integer("axis", -1)}}})};
}

/// By default, over all but the channels.
TensorId standardised(const Expansion& e) {
  Axes axes = e.node().integers("axes");
  if (axes.empty()) {
    axes = shapes::firstAxes(e.shape(0).size());
    std::erase(axes, 1);
  }
  return e.b.apply("layer_norm", {e.id()}, {{"axes", axes}});
}

TensorIds meanVariance(const Expansion& e) { return {standardised(e)}; }

TensorIds batchNorm(const Expansion& e) {
  // Before opset 14, asking for the running mean is what selects training.
  const bool givesMean = e.node().outputs.size() > 1 && e.node().outputs[1] && !e.flag("is_test");
  if (e.flag("training_mode") || givesMean) {
    return {affine(e, standardised(e))};
  }
  const bool isByChannel = e.node().integer("spatial", 1) != 0;
  return {isByChannel ? e.b.apply("batch_norm", e.node().inputs) : affine(e, e.id())};
}

} // namespace

TensorId softmaxOf(const Expansion& e, TensorId x) {
  return e.b.apply("softmax", {x}, {{"axes", softmaxAxes(e.site)}});
}

void addNormalisations(Table& table) {
  table.add("Softmax com.microsoft.BiasSoftmax", 1, shapes::alongAxis, softmax);
  table.add("LayerNormalization", 2, shapes::normaliseLayer, normalisingLastAxes("layer_norm"));
  table.add("RMSNormalization SimplifiedLayerNormalization", 2, shapes::normaliseLayer,
            normalisingLastAxes("rms_norm"));
  table.add("com.microsoft.SkipLayerNormalization", 3, shapes::skipAndNormalise, skipLayerNorm);
  table.add("com.microsoft.SkipSimplifiedLayerNormalization", 3, shapes::skipAndNormalise,
            skipRmsNorm);
  table.add("BatchNormalization", 5, shapes::normaliseChannels, batchNorm);
  table.add("InstanceNormalization", 3, shapes::normaliseChannels, instanceNorm);
  table.add("GroupNormalization", 1, shapes::keepShapeOfRankTwo, groupNorm);
  table.add("com.microsoft.GroupNorm", 1, shapes::keepShapeOfRankTwo, fusedGroupNorm);
  table.add("com.microsoft.SkipGroupNorm", 4, shapes::skipAndNormaliseGroups, fusedGroupNorm);
  table.add("LpNormalization", 1, shapes::alongAxis, lpNorm);
  table.add("MeanVarianceNormalization", 1, shapes::keepShapeOfRankTwo, meanVariance);

  table.add("Hardmax", 1, shapes::alongAxis, lowerHardmax);
  table.add("LogSoftmax", 1, shapes::alongAxis, lowerLogSoftmax);
  table.add("NegativeLogLikelihoodLoss", 2, shapes::loss, lowerLikelihoodLoss);
  table.add("SoftmaxCrossEntropyLoss", 2, shapes::loss, lowerCrossEntropy);
  table.add("com.microsoft.EmbedLayerNormalization com.microsoft.QEmbedLayerNormalization", 1,
            shapes::embedAndNormalise, lowerEmbedding);
}

} // namespace vcost::model::operators
