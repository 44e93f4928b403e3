// An operator that is made of others, one with a kernel of its own, and a pass that finds it.

#include "acme.hpp"

#include <vcost/registry.hpp>
#include <vcost/work/rewriter.hpp>

#include <array>
#include <numeric>
#include <string>
#include <vector>

namespace acme {
namespace {

using namespace vcost::model;

std::vector<Tensor> likeInput(const Site& site) { return {site.input()}; }

TensorIds decomposeSoftCap(const Site& site, Builder& b) {
  const TensorId cap = b.constant(site.node->real("cap", 30), site.input().element);
  const TensorId scaled = b.map("divide", {site.node->input(), cap});
  return {b.map("multiply", {b.map("tanh", {scaled}), cap})};
}

/// Its kernel clamps as it loads, so it takes no longer than a square.
Work squaredReluWork(const Site& site) {
  return {work::Map{work::Op::Square, site.output().element, site.output().elements()}};
}

Indices splitsAnyDimension(const Site& site) {
  std::string letters(site.input().extents().size(), ' ');
  std::iota(letters.begin(), letters.end(), 'A');
  return {.inputs = {letters}, .outputs = {letters}};
}

void findSquaredRelu(Rewriter& graph) {
  for (Operation* square : graph.operations()) {
    Operation* relu = square->op == "square" ? graph.producer(square->input()) : nullptr;
    if (relu != nullptr && relu->op == "relu" && graph.soleConsumer(relu->output()) == square) {
      const TensorId both = graph.before(*square).apply("com.acme.SquaredRelu", {relu->input()});
      graph.replace(*square, both, std::array{relu});
    }
  }
}

} // namespace

void addActivations(vcost::Registry& registry) {
  registry.addOperator(
      {.name = "com.acme.SoftCap", .shapes = likeInput, .decompose = decomposeSoftCap});
  registry.addOperator({.name = "com.acme.SquaredRelu",
                        .shapes = likeInput,
                        .lowering = squaredReluWork,
                        .shard = splitsAnyDimension});
  registry.addPass({.name = "squared-relu", .run = findSquaredRelu});
}

} // namespace acme
