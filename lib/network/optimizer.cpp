#include "network/optimizer.hpp"

namespace vcost::model {

Network optimizerGraph(Training::Optimizer optimizer, Count parameters, Element weights,
                       Element gradients) {
  const bool isAdam = optimizer == Training::Optimizer::Adam;
  const Element wide = bitsOf(weights) < 32 ? Element::F32 : weights;
  const Shape shape{parameters.value()};
  Graph g;
  g.named("optimizer").beginLayer(isAdam ? "Adam" : "SGD");
  const TensorId gradient = g.input(shape, gradients);
  const auto kept = [&](TensorId fresh) {
    g.output(fresh);
    return fresh;
  };
  const auto decayed = [&](TensorId fresh) {
    return kept(
        g.map("add", {g.map("multiply", {g.input(shape, wide), g.constant(0.9, wide)}), fresh}));
  };
  // Gradients are clipped by their norm, which takes a pass of its own.
  const TensorId scale =
      isAdam ? g.barrier(g.reduce("sum_of_squares", gradient, {0})) : g.constant(1, wide);
  g.beginKernel();
  TensorId change = g.map("multiply", {g.cast(gradient, wide), scale});
  if (isAdam) {
    const TensorId variance = decayed(g.map("square", {change}));
    change = g.map("multiply", {decayed(change), g.map("rsqrt", {variance})});
  }
  const TensorId updated = kept(g.map("subtract", {g.input(shape, wide), change}));
  if (wide != weights) {
    kept(g.cast(updated, weights));
  }
  g.end();
  g.end();
  return std::move(g).network();
}

} // namespace vcost::model
