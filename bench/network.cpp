// Runs `vcost model` as a user does, from an ONNX file to an HTML report.

#include "networks/networks.hpp"
#include "process.hpp"

namespace vcost::bench {
namespace {

void reportOnNetwork(benchmark::State& state, const networks::Model& network) {
  const ScratchFile file(".onnx", network.bytes());
  const ScratchFile page(".html", "");
  timeProcess(state, {VCOST_PROGRAM, "model", file.path(), "--dim", "N=4", "--target", "ipu21",
                      "--type", "half", "--html", page.path()});
}

/// Its layers all have one shape, so that planning does not hide the cost of each node.
networks::Model residualChain(std::size_t nodes) {
  networks::Model network;
  networks::Graph& graph = network.graph;
  std::string x = graph.input("x", {"N", 256});
  while (graph.nodes.size() < nodes) {
    const std::string product = graph.apply("MatMul", {x, graph.weight({256, 256})});
    const std::string biased = graph.apply("Add", {product, graph.weight({256})});
    x = graph.apply("Add", {graph.apply("Relu", {biased}), x});
  }
  graph.outputs = {x};
  return network;
}

void resnet50Report(benchmark::State& state) { reportOnNetwork(state, networks::resnet50()); }

template <std::size_t Nodes> void chainReport(benchmark::State& state) {
  reportOnNetwork(state, residualChain(Nodes));
}

BENCHMARK(resnet50Report)->Name("Network/ResNet-50")->Apply(processRuns<5>);
BENCHMARK(chainReport<2'000>)->Name("Nodes/baseline")->Apply(processRuns<5>);
BENCHMARK(chainReport<20'000>)->Name("Nodes/ten times as many")->Apply(processRuns<5>);

} // namespace
} // namespace vcost::bench
