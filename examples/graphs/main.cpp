// The graphs of docs/graphs.md. It saves each in the current folder, for `vcost model`.

#include <vcost/model.hpp>
#include <vcost/modules/gpu.hpp>

#include <iostream>

namespace {

using vcost::Element;
using namespace vcost::model;

void costFirstGraph() {
  Graph g;
  const TensorId x = g.input({2048, 4096}, Element::Bf16);
  const TensorId y = g.matmul(x, g.weight({4096, 16384}, Element::Bf16));
  g.output(g.map("gelu", {y}));

  vcost::Registry registry;
  vcost::gpu::addEstimators(registry);
  const NetworkCost cost = costOf(g, registry, vcost::Target::named("h100"));
  std::cout << 1e6 * cost.seconds() << " us\n";
  saveGraph(g.network(), "first.json");
}

Graph withKernels() {
  Graph g;
  const TensorId x = g.input({2048, 4096}, Element::Bf16);
  const TensorId y = g.barrier(g.matmul(x, g.weight({4096, 4096}, Element::Bf16)));
  const TensorId z = g.barrier(g.map("relu", {y}));
  g.output(g.kernel([&] { return g.map("tanh", {g.map("abs", {z})}); }));
  return g;
}

Graph withLoop() {
  Graph g;
  const TensorId x = g.input({2048, 4096}, Element::Bf16);
  g.output(g.named("layers").loop(32, x, [&](TensorId h) {
    const TensorId w = g.weight({4096, 4096}, Element::Bf16);
    return g.named("project").matmul(h, w);
  }));
  return g;
}

Graph sharded() {
  Graph g(Mesh{{"tensor", 4}});
  const TensorId x = g.input({2048, 4096}, Element::Bf16);
  const TensorId up = g.shard(g.weight({4096, 16384}, Element::Bf16), 1, "tensor");
  const TensorId hidden = g.map("gelu", {g.matmul(x, up)});
  g.output(g.matmul(hidden, g.weight({16384, 4096}, Element::Bf16)));
  return g;
}

Graph overlapped() {
  Graph g(Mesh{{"tensor", 4}});
  const TensorId x = g.input({2048, 4096}, Element::Bf16);
  g.output(g.collective("all-reduce", x, "tensor"));
  g.output(g.matmul(x, g.weight({4096, 4096}, Element::Bf16)));
  return g;
}

} // namespace

int main() {
  costFirstGraph();
  saveGraph(withKernels().network(), "kernels.json");
  saveGraph(withLoop().network(), "loop.json");
  saveGraph(sharded().network(), "sharded.json");
  saveGraph(overlapped().network(), "overlapped.json");
}
