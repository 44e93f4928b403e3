// Whole networks: `vcost model` as a user runs it, and the library with its plans kept.

#include "networks/networks.hpp"
#include "process.hpp"
#include "vcost/builtin.hpp"
#include "vcost/model.hpp"

namespace vcost::bench {
namespace {

void reportOnNetwork(benchmark::State& state, const networks::Model& network, const char* target) {
  const ScratchFile file(".onnx", network.bytes());
  const ScratchFile page(".html", "");
  timeProcess(state, {VCOST_PROGRAM, "model", file.path(), "--dim", "N=4", "--target", target,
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

void resnet50Report(benchmark::State& state) {
  reportOnNetwork(state, networks::resnet50(), "ipu21");
}

template <std::size_t Nodes> void chainOnIpu(benchmark::State& state) {
  reportOnNetwork(state, residualChain(Nodes), "ipu21");
}

/// Transformer layers as exporters spell them, so that every pass has work.
template <std::size_t Copies> void encodersOnGpu(benchmark::State& state) {
  const ScratchFile file(".onnx", networks::bertBase(12 * Copies).bytes());
  timeProcess(state,
              {VCOST_PROGRAM, "model", file.path(), "--dim", "batch=4", "--dim", "tokens=128",
               "--target", "h100", "--type", "int8", "--runtime", "tensorrt", "--json"});
}

template <bool KeepsPlans> void costResnet50(benchmark::State& state) {
  const ScratchFile file(".onnx", networks::resnet50().bytes());
  const model::Network network = model::loadOnnx(file.path(), {.dims = {{"N", 4}}});
  const Registry registry = builtinRegistry();
  const Target target = Target::named("ipu21");
  const model::CostOptions options{.threads = 1, .element = Element::F16};
  const model::Coster coster(registry, target);
  benchmark::DoNotOptimize(coster.costOf(network, options));
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(KeepsPlans ? coster.costOf(network, options)
                                        : model::costOf(network, registry, target, options));
  }
}

void estimateOneKernel(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "estimate", "gpu::Matmul<f16>", "m=32", "n=8192", "k=8192",
                      "--target", "h100"});
}

void generate(benchmark::State& state, const char* config, const char* tokens) {
  timeProcess(state,
              {VCOST_PROGRAM, "model", std::string(VCOST_TEST_DATA "/configs/") + config,
               "--target", "h200", "--devices", "4", "--prompt", tokens, "--generate", tokens});
}

template <std::uint64_t Stages> void serveOnStages(benchmark::State& state) {
  const auto language = model::LanguageModel::fromFile(VCOST_TEST_DATA "/configs/llama2-70b.json");
  const model::Coster coster(builtinRegistry(), Target::named("h100"));
  for ([[maybe_unused]] const auto iteration : state) {
    benchmark::DoNotOptimize(
        coster.costOf(language, {.batch = 16}, {.devices = 8, .stages = Stages}));
  }
}

BENCHMARK(serveOnStages<1>)->Name("Stages/baseline");
BENCHMARK(serveOnStages<8>)->Name("Stages/8 stages");
BENCHMARK(resnet50Report)->Name("Network/ResNet-50")->Apply(processRuns<5>);
BENCHMARK(chainOnIpu<2'000>)->Name("Nodes/baseline")->Apply(processRuns<5>);
BENCHMARK(chainOnIpu<20'000>)->Name("Nodes/ten times as many")->Apply(processRuns<5>);
BENCHMARK(encodersOnGpu<3>)->Name("Passes/baseline")->Apply(processRuns<5>);
BENCHMARK(encodersOnGpu<30>)->Name("Passes/ten times the nodes")->Apply(processRuns<5>);
BENCHMARK(costResnet50<false>)->Name("Recost/baseline");
BENCHMARK(costResnet50<true>)->Name("Recost/plans kept");
BENCHMARK(estimateOneKernel)->Name("Config/baseline")->UseManualTime();
BENCHMARK_CAPTURE(generate, large, "llama2-70b.json", "2048")
    ->Name("Config/80 layers, 2,048 tokens")
    ->UseManualTime();
BENCHMARK_CAPTURE(generate, brief, "llama2-70b.json", "16")
    ->Name("Config/80 layers, 16 tokens")
    ->UseManualTime();
BENCHMARK_CAPTURE(generate, small, "llama2-7b.json", "2048")
    ->Name("Config/32 layers, 2,048 tokens")
    ->UseManualTime();

} // namespace
} // namespace vcost::bench
