// Reductions, poolings and normalisations.

#include "work/kinds/kinds.hpp"
#include "work/kinds/window.hpp"

#include <array>

namespace vcost::model::kinds {
namespace {

using Fold = work::Reduce::Kind;
using Norm = work::Rows::Kind;

AxisFlags reducedAxes(const Site& site) {
  return axesIn(*site.node, site.input().extents().size());
}

Count reducedLength(const Site& site) {
  Count length = 1;
  for (std::size_t dim = 0; const bool isReduced : reducedAxes(site)) {
    length *= isReduced ? site.input().extents()[dim] : 1;
    ++dim;
  }
  return length;
}

Indices keptIndices(const Site& site) {
  Indices indices = alignedIndices(site);
  for (std::size_t dim = 0; const bool isReduced : reducedAxes(site)) {
    indices = isReduced ? without(std::move(indices), dim) : std::move(indices);
    ++dim;
  }
  return indices;
}

Fold foldOf(const Node& node) {
  constexpr std::array kFolds{
      Fold::Sum,     Fold::Sum,     Fold::SumOfSquares,   Fold::Product,
      Fold::Extreme, Fold::Extreme, Fold::IndexOfExtreme, Fold::IndexOfExtreme};
  return kFolds.at(
      choiceIn(node, "function",
               {"sum", "mean", "sum_of_squares", "product", "max", "min", "argmax", "argmin"}));
}

Typed inferReduce(const Site& site) {
  Typed result = likeFirstInput(site);
  result.element = foldOf(*site.node) == Fold::IndexOfExtreme ? Element::S32 : result.element;
  for (std::size_t dim = 0; const bool isReduced : reducedAxes(site)) {
    result.shape[dim] = isReduced ? 1 : result.shape[dim];
    ++dim;
  }
  return result;
}

Work lowerReduce(const Site& site) {
  const Shape& shape = site.input().extents();
  const Count results = site.output().elements();
  work::Reduce reduce{foldOf(*site.node), site.input().element, results, reducedLength(site)};
  const AxisFlags isReduced = reducedAxes(site);
  for (std::size_t dim = shape.size(); dim-- != 0;) {
    reduce.layout.insert(reduce.layout.end(),
                         {isReduced[dim] ? shape[dim] : 1, isReduced[dim] ? 1 : shape[dim]});
  }
  if (site.node->text("function", "") == "mean") {
    return {reduce, work::Map{work::Op::Multiply, site.output().element, results}};
  }
  return {reduce};
}

/// A sum or a mean over a dimension that is split leaves partial sums.
Indices reduceIndices(const Site& site) {
  Indices indices = keptIndices(site);
  if (const Fold fold = foldOf(*site.node); fold == Fold::Sum || fold == Fold::SumOfSquares) {
    indices.inputs = alignedIndices(site).inputs;
  }
  return indices;
}

work::Pool::Kind poolingOf(const Node& node) {
  return choiceIn(node, "function", {"max", "mean"}) == 0 ? work::Pool::Kind::Extreme
                                                          : work::Pool::Kind::Sum;
}

Typed inferPool(const Site& site) {
  static_cast<void>(poolingOf(*site.node));
  return {site.input().element,
          slidOver(site.input().extents(3), extentsIn(*site.node, "kernel"), *site.node)};
}

Work lowerPool(const Site& site) {
  const Shape& output = site.output().extents();
  return {work::Pool{.kind = poolingOf(*site.node),
                     .type = site.input().element,
                     .positions = volumeOf(std::span(output).subspan(2)) * output[0],
                     .width = output.back(),
                     .channels = output[1],
                     .window = volumeOf(extentsIn(*site.node, "kernel")),
                     .inputElements = site.input().elements()}};
}

Indices poolIndices(const Site& site) {
  const std::string letters = "bc" + std::string(site.input().extents().size() - 2, '.');
  return {{letters}, {letters}};
}

Typed inferNorm(const Site& site) {
  Typed result = likeFirstInput(site);
  static_cast<void>(reducedAxes(site));
  for (std::size_t index = 1; index < site.node->inputs.size(); ++index) {
    if (site.hasInput(index)) {
      const Shape& parameter = site.input(index).extents();
      requireShapes(broadcastShapes(result.shape, parameter) == result.shape,
                    "the input and its scale or shift", result.shape, parameter);
    }
  }
  return result;
}

Operator normalisation(const char* name, const char* title, Norm kind, std::size_t mostInputs) {
  const auto lower = [kind](const Site& site) -> Work {
    const Count columns = reducedLength(site);
    return {work::Rows{kind, site.output().element, site.output().elements() / max(columns, 1),
                       columns, site.hasInput(1), site.hasInput(2)}};
  };
  return {.name = name,
          .shapes = inferring({1, mostInputs, "axes"}, inferNorm),
          .lowering = lower,
          .shard = keptIndices,
          .title = title};
}

std::uint64_t channelsOf(const Site& site) {
  const Shape& shape = site.input().extents(1);
  return shape.size() > 1 ? shape[1] : 1;
}

Typed inferBatchNorm(const Site& site) {
  for (std::size_t index = 1; index != site.node->inputs.size(); ++index) {
    requireShapes(site.input(index).elements() == channelsOf(site),
                  "the channels of the input and a parameter", site.input().extents(),
                  site.input(index).extents());
  }
  return likeFirstInput(site);
}

/// As trained, it is a factor and an addend for each channel.
Work lowerBatchNorm(const Site& site) {
  const Tensor& result = site.output();
  return {work::Map{work::Op::Multiply, result.element, result.elements(), channelsOf(site), true},
          work::Map{work::Op::Add, result.element, result.elements(), channelsOf(site)}};
}

Indices batchNormIndices(const Site& site) {
  Indices indices = alignedIndices(site);
  std::fill(indices.inputs.begin() + 1, indices.inputs.end(), "B");
  return indices;
}

} // namespace

void addReductions(Table& table) {
  table.push_back({.name = "reduce",
                   .shapes = inferring({1, 1, "function axes"}, inferReduce),
                   .lowering = lowerReduce,
                   .shard = reduceIndices});
  table.push_back(
      {.name = "pool",
       .shapes = inferring({1, 1, "function kernel stride paddingLower paddingUpper dilation"},
                           inferPool),
       .lowering = lowerPool,
       .shard = poolIndices});
  table.push_back(normalisation("softmax", "Softmax", Norm::Softmax, 1));
  table.push_back(normalisation("layer_norm", "LayerNormalization", Norm::LayerNorm, 3));
  table.push_back(normalisation("rms_norm", "RMSNormalization", Norm::RmsNorm, 3));
  table.push_back({.name = "batch_norm",
                   .shapes = inferring({3, 5}, inferBatchNorm),
                   .lowering = lowerBatchNorm,
                   .shard = batchNormIndices});
}

} // namespace vcost::model::kinds
