// A plug-in of vcost 0.3.0: operators with their rules, a pass, a substitute and tunables.

#include <vcost/operator.hpp>
#include <vcost/plugin.hpp>
#include <vcost/substitute.hpp>
#include <vcost/tunables.hpp>
#include <vcost/work/rewriter.hpp>

#include <array>

namespace {

using vcost::Count;
using vcost::Element;
using namespace vcost::model;

/// Of [m,k] times [k,n].
std::vector<Tensor> productShapes(const Site& site) {
  Tensor result = site.input(0);
  result.shape = Shape{site.input(0).extents()[0], site.input(1).extents()[1]};
  return {result};
}

/// A product and a ReLU, which is free.
Work reluProductWork(const Site& site) {
  const Shape x = site.input(0).extents();
  const std::uint64_t n = site.input(1).extents()[1];
  return {work::Product{.operation = vcost::planner::Matmul{x[0], x[1], n},
                        .type = site.output().element,
                        .macs = Count(x[0]) * x[1] * n}};
}

TensorIds productGradient(const Site& site, Builder& b, TensorId ofOutput) {
  return {b.matmul(ofOutput, b.transpose(site.node->input(1), {1, 0})),
          b.matmul(b.transpose(site.node->input(0), {1, 0}), ofOutput)};
}

TensorIds decomposeGate(const Site& site, Builder& b) {
  return {b.map("silu", {b.matmul(site.node->input(0), site.node->input(1))})};
}

void findReluProduct(Rewriter& graph) {
  for (Operation* relu : graph.operations()) {
    Operation* product = !relu->isErased && relu->op == "relu" ? graph.producer(relu->input()) : nullptr;
    if (product != nullptr && product->op == "matmul" && graph.soleConsumer(product->output()) == relu) {
      const TensorId both =
          graph.before(*relu).apply("com.toy.ReluProduct", {product->input(0), product->input(1)});
      graph.replace(*relu, both, std::array{product});
    }
  }
}

const vcost::TunableSet kScan("scan", {{"perElement", 3, 0.1, 100}});

vcost::Estimate scan(const vcost::Vertex& v, const vcost::Target& target) {
  const Count elements = v.number("elements");
  if (elements > 1000) {
    return v.infeasible("elements", "there is room for 1,000");
  }
  const vcost::Tuned tuned = kScan.on(target);
  const double cycles = tuned["perElement"] * static_cast<double>(elements.value());
  return tuned.judged(v, {.cycles = Count::round(cycles)});
}

vcost::Estimate gemm(const vcost::Vertex& v, const vcost::Target& /*target*/) {
  if (v.parts() != nullptr) {
    v.parts()->launch = 70;
  }
  return {.cycles = 70 + v.number("b") * v.number("m") * v.number("n") * v.number("k") / 256};
}

void addAll(vcost::Registry& registry) {
  registry.addOperator({.name = "com.toy.ReluProduct",
                        .shapes = productShapes,
                        .lowering = reluProductWork,
                        .shard = [](const Site&) -> Indices {
                          return {.inputs = {"m.", ".n"}, .outputs = {"mn"}, .preferred = 'n'};
                        },
                        .gradient = productGradient});
  registry.addOperator({.name = "com.toy.Gate", .shapes = productShapes, .decompose = decomposeGate});
  registry.addPass({.name = "relu-product", .run = findReluProduct});
  registry.add(VCOST_ESTIMATOR_ENTRY(mine, Scan, scan, Element::F16));
  registry.add(VCOST_ESTIMATOR_ENTRY(mine, Gemm, gemm, Element::F16));
  registry.addSubstitute({.kind = "bare", .vertex = [](Element) { return "mine::Gemm<f16>"; }});
}

} // namespace

VCOST_MODULE(mine, addAll)
