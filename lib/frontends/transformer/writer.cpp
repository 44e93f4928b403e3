#include "frontends/transformer/writer.hpp"

#include "work/attributes.hpp"

#include <algorithm>

namespace vcost::model::transformer {

Shape Writer::shapeOf(Extents extents) {
  Shape shape;
  std::ranges::transform(extents, std::back_inserter(shape), &Count::value);
  return shape;
}

TensorId Writer::part(TensorId x, Count start, Count length) {
  Shape shape = g.shapeOf(x);
  Shape starts(shape.size());
  starts.back() = start.value();
  shape.back() = length.value();
  return g.apply("slice", {x}, {{"shape", listOf(shape)}, {"starts", listOf(starts)}, {"view", 1}});
}

TensorId Writer::swapHeads(TensorId x) {
  return g.apply("transpose", {x}, {{"order", Axes{0, 2, 1, 3}}, {"view", 1}});
}

std::pair<TensorId, Attributes> Writer::matrices(std::string_view role, Shape shape) {
  const auto found = schemes->find(role);
  if (found == schemes->end()) {
    return {g.weight(std::move(shape), model->element), {}};
  }
  const Scheme& scheme = found->second;
  Attributes attributes;
  if (scheme.activations || bitsOf(scheme.weights) > bitsOf(model->element)) {
    attributes.emplace("multiplies", attributeOf(scheme.activations.value_or(model->element)));
  }
  const auto stored = [&](const Shape& extents) {
    if (scheme.packedBits == 0) {
      return g.weight(extents, scheme.weights);
    }
    Shape bytes = extents;
    bytes.back() = ceilDiv(Count(bytes.back()) * scheme.packedBits, 8).value();
    attributes["weightBits"] = scheme.packedBits;
    return g.apply("bitcast", {g.weight(bytes, Element::S8)},
                   {{"shape", listOf(extents)}, {"to", attributeOf(scheme.weights)}});
  };
  TensorId values = stored(shape);
  if (scheme.scales) {
    shape.rbegin()[1] =
        scheme.groupRows == 0 ? 1 : ceilDiv(shape.rbegin()[1], scheme.groupRows).value();
    shape.back() = ceilDiv(shape.back(), scheme.groupColumns).value();
    const TensorId scales = g.weight(shape, *scheme.scales);
    values = g.apply(
        "dequantise",
        {values, scales, scheme.hasZeroPoints ? std::optional(stored(shape)) : std::nullopt},
        {{"to", attributeOf(model->element)}});
  }
  return {values, std::move(attributes)};
}

TensorId Writer::project(TensorId x, const Projection& projection) {
  auto [weights, attributes] =
      matrices(projection.role, shapeOf({g.shapeOf(x).back(), projection.columns}));
  if (bitsOf(g[weights].element) > bitsOf(model->element)) {
    attributes.emplace("to", attributeOf(model->element));
  }
  if (projection.isWhole) {
    attributes.emplace("whole", 1);
  }
  const TensorId product = g.apply("matmul", {x, weights}, std::move(attributes));
  return projection.biased ? g.map("add", {product, weight({projection.columns})}) : product;
}

TensorId Writer::linear(std::string_view name, TensorId x, const Projection& projection) {
  return layer(name, "MatMul", [&] { return project(x, projection); });
}

TensorId Writer::sum(std::string_view name, TensorId a, TensorId b) {
  return layer(name, "Add", [&] { return g.map("add", {a, b}); });
}

TensorId Writer::norm(std::string_view name, TensorId x, Extents scale) {
  const bool isRms = model->norm == Norm::Rms;
  return layer(name, isRms ? "RMSNormalization" : "LayerNormalization", [&] {
    if (model->norm == Norm::PlainLayer && scale.size() == 0 && otherWeights == 0) {
      return g.layerNorm(x, std::nullopt, std::nullopt);
    }
    const Shape shape = scale.size() == 0 ? Shape{g.shapeOf(x).back()} : shapeOf(scale);
    TensorId factors = g.weight(shape, model->element);
    if (otherWeights != 0) {
      factors = g.apply("derived",
                        {factors, weight({ceilDiv(std::exchange(otherWeights, 0), pass.devices)})},
                        {{"shape", listOf(shape)}});
    }
    const bool shifts = model->norm == Norm::Layer && scale.size() == 0;
    return isRms ? g.rmsNorm(x, factors)
                 : g.layerNorm(x, factors,
                               shifts ? std::optional(g.weight(shape, model->element))
                                      : std::nullopt);
  });
}

} // namespace vcost::model::transformer
