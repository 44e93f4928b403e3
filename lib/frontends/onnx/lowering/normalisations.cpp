// Softmax, the normalisations, and the layers and losses that are built on them.

#include "frontends/onnx/lowering/standard.hpp"

namespace vcost::model::lowering {
namespace {

using work::Op;
using Fold = work::Reduce::Kind;
using Norm = work::Rows::Kind;

/// The first output, in rows of this length.
work::Rows rowsOf(const Site& site, Norm kind, Count columns) {
  return {kind, site.typeOf(site.output()), site.output().elements() / columns, columns};
}

/// Before opset 13, a row is all the dimensions from the axis on.
Count softmaxLength(const Site& site) {
  const Shape& shape = extentsOf(site.input(), 1);
  const bool isFlattened = site.node->integer("opset", site.node->opset) < 13 && shape.size() > 1;
  return isFlattened ? volumeFrom(shape, axisAt(site, 1)) : Count(shape[axisAt(site, -1)]);
}

Work lowerSoftmax(const Site& site) {
  return adding(site, 1) + Work{rowsOf(site, Norm::Softmax, softmaxLength(site))};
}

/// Of the first input.
Work logSoftmaxOf(const Site& site, Count length) {
  const Type type = site.typeOf(site.input());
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
  return {reduceTo(site, Fold::IndexOfExtreme, rows), passOver(site, Op::Compare, rows)};
}

Work lowerLikelihoodLoss(const Site& site) {
  const Type type = site.typeOf(site.input());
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
  return (isEmpty ? Work() : logSoftmaxOf(site, extentsOf(site.input(), 2)[1])) +
         lowerLikelihoodLoss(site);
}

Lowering normalisingLastAxes(Norm kind) {
  return [kind](const Site& site) -> Work {
    work::Rows rows = rowsOf(site, kind, volumeFrom(extentsOf(site.input()), axisAt(site, -1)));
    rows.scaled = site.hasInput(1);
    rows.shifted = site.hasInput(2);
    return {rows};
  };
}

/// The inputs are the operand, the residual, the scale, a LayerNorm's shift, and a bias.
Lowering skippingAndNormalising(Norm kind) {
  return [kind](const Site& site) {
    work::Rows rows = rowsOf(site, kind, extentsOf(site.input(), 1).back());
    rows.scaled = true;
    rows.shifted = kind == Norm::LayerNorm && site.hasInput(3);
    return adding(site, 1) + adding(site, kind == Norm::LayerNorm ? 4 : 3) + Work{rows};
  };
}

/// The embeddings of each token, its position and its segment are summed.
Work lowerEmbedding(const Site& site) {
  work::Rows rows = rowsOf(site, Norm::LayerNorm, extentsOf(site.output(), 1).back());
  rows.scaled = true;
  rows.shifted = true;
  Work steps;
  for (const std::size_t table : {2U, 3U, 4U}) {
    if (!site.hasInput(table)) {
      continue;
    }
    const Type stored = site.typeOf(site.input(table));
    steps.emplace_back(work::Gather{stored, rows.rows, rows.columns});
    if (!isFloating(stored)) {
      steps = steps + dequantising(stored, rows.type, site.output().elements());
    }
    if (table != 2) {
      steps.emplace_back(passOver(site, Op::Add, site.output().elements()));
    }
  }
  return steps + Work{rows};
}

/// Normalises each of so many parts, then applies the scale and the bias of each channel.
Work normaliseParts(const Site& site, Count parts, Norm kind = Norm::LayerNorm) {
  Work steps{rowsOf(site, kind, site.output().elements() / parts)};
  for (const std::size_t index : {1U, 2U}) {
    if (site.hasInput(index)) {
      work::Map pass = passWith(site, index == 1 ? Op::Multiply : Op::Add, site.input(index));
      pass.type = site.typeOf(site.output());
      steps.emplace_back(pass);
    }
  }
  return steps;
}

Work lowerInstanceNorm(const Site& site) {
  const Shape& shape = extentsOf(site.input(), 2);
  return normaliseParts(site, Count(shape[0]) * shape[1]);
}

Work lowerGroupNorm(const Site& site) {
  const Count batch = extentsOf(site.input(), 2)[0];
  return normaliseParts(site, batch * inputsAt(site).positive("num_groups", 1));
}

/// onnxruntime's may add a residual and a bias first, and end with a Swish.
Work lowerFusedGroupNorm(const Site& site) {
  const shapes::Inputs op = inputsAt(site);
  const Work steps = adding(site, 3) + adding(site, 4) +
                     normaliseParts(site, Count(op.shape(0, 2)[0]) * op.positive("groups"));
  return op.flag("activation") ? steps + Work{passOver(site, Op::Swish)} : steps;
}

Work lowerLpNorm(const Site& site) {
  return {rowsOf(site, Norm::RmsNorm, extentsOf(site.input())[axisAt(site, -1)])};
}

Work lowerMeanVariance(const Site& site) {
  const Shape& shape = extentsOf(site.input(), 2);
  const shapes::Dims axes = site.node->integers("axes");
  Count length = axes.empty() ? site.input().elements() / shape[1] : 1;
  for (const std::size_t axis : shapes::axesIn(axes, shape.size())) {
    length *= shape[axis];
  }
  return {rowsOf(site, Norm::LayerNorm, length)};
}

Work lowerBatchNorm(const Site& site) {
  if (site.node->integer("training_mode", 0) != 0) {
    return normaliseParts(site, site.input(1).elements());
  }
  work::Map scale = passOver(site, Op::Multiply, site.input(1).elements());
  scale.fetchesOperand = true;
  return {scale, passOver(site, Op::Add, scale.operand)};
}

} // namespace

void addNormalisations(Lowerings& table) {
  addEach(table, "Softmax com.microsoft.BiasSoftmax", lowerSoftmax);
  addEach(table, "RMSNormalization SimplifiedLayerNormalization",
          normalisingLastAxes(Norm::RmsNorm));
  addEach(table, "com.microsoft.EmbedLayerNormalization com.microsoft.QEmbedLayerNormalization",
          lowerEmbedding);
  addEach(table, "com.microsoft.GroupNorm com.microsoft.SkipGroupNorm", lowerFusedGroupNorm);
  table.insert({
      {"BatchNormalization", lowerBatchNorm},
      {"GroupNormalization", lowerGroupNorm},
      {"Hardmax", lowerHardmax},
      {"InstanceNormalization", lowerInstanceNorm},
      {"LayerNormalization", normalisingLastAxes(Norm::LayerNorm)},
      {"LogSoftmax", lowerLogSoftmax},
      {"LpNormalization", lowerLpNorm},
      {"MeanVarianceNormalization", lowerMeanVariance},
      {"NegativeLogLikelihoodLoss", lowerLikelihoodLoss},
      {"SoftmaxCrossEntropyLoss", lowerCrossEntropy},
      {"com.microsoft.SkipLayerNormalization", skippingAndNormalising(Norm::LayerNorm)},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skippingAndNormalising(Norm::RmsNorm)},
  });
}

} // namespace vcost::model::lowering
