// A client of what vcost 0.3.0 added. Usage, in this folder: released PLUGIN.so SCRATCH_FOLDER
// The note of files/kernels.json gives the formulas behind every time.

#include <vcost/fit.hpp>
#include <vcost/model.hpp>
#include <vcost/modules/gpu.hpp>
#include <vcost/plugin.hpp>
#include <vcost/roofline.hpp>
#include <vcost/search.hpp>
#include <vcost/vcost.hpp>

#include <iostream>

using namespace vcost;
using namespace vcost::model;

namespace {

template <typename... Values> void print(const char* label, const Values&... values) {
  std::cout << label << ':';
  ((std::cout << ' ' << values), ...);
  std::cout << '\n';
}

/// files/graph.json is what 0.3.0 saved of it.
Graph layers() {
  Graph g(Mesh{{"tensor", 2}});
  const TensorId x = g.named("x").input({32, 64}, Element::F16);
  const TensorId y = g.named("layers").loop(3, x, [&](TensorId h) {
    g.beginModule("mlp");
    const TensorId up = g.shard(g.weight({64, 256}, Element::F16), 1, "tensor");
    const TensorId hidden = g.kernel([&] { return g.map("tanh", {g.named("up").matmul(h, up)}); });
    const TensorId down = g.named("down").matmul(hidden, g.weight({256, 64}, Element::F16));
    g.end();
    return down;
  });
  g.named("head").beginLayer("Head");
  const TensorId scores = g.softmax(g.barrier(g.matmul(y, g.weight({64, 128}, Element::F16))));
  g.end();
  g.output(scores);
  return g;
}

void useGraphs(const Registry& registry, const Target& chip, const std::string& folder) {
  const Graph g = layers();
  verify(g.network());
  saveGraph(g.network(), folder + "/graph.json");
  const Network stored = loadGraph("files/graph.json");
  print("same graph", graphText(loadGraph(folder + "/graph.json")) == graphText(g.network()),
        graphText(stored) == graphText(g.network()));

  // A device has 7 products of 32 x 64 x 128 = 262144 MACs, so of 1256 cycles and 16384 bytes of
  // weights. Three all-reduces of 4096 bytes take 2256 each, and the softmax 1064: 16624 in all.
  const Coster coster(registry, chip);
  const NetworkCost cost = coster.costOf(stored, {.keepsLaunches = true, .keepsGraphs = true});
  print("graph", cost.cycles(), cost.memory.weights, cost.collectiveBytes, cost.devices, cost.graphs.size());
  for (const Launch& launch : cost.timeline.launches) {
    print("launch", launch.vertex, launch.stream, launch.start, launch.cycles(), launch.runs);
  }
  print("loop", cost.timeline.loops.at(0).count, cost.timeline.loops.at(0).period);
  // At half the rate, each of the 7 products takes 256 cycles more. The host moves 4096 + 8192 bytes.
  print("on", coster.on(chip.with({{"tuned.chip.rate", 0.25}})).costOf(g).cycles());
  print("host", coster.costOf(g, {.hostTransfers = true}).hostBytes);

  // An all-reduce of 2256 cycles, and a product of 1256 that does not need it.
  Graph two(Mesh{{"tensor", 2}});
  const TensorId x = two.input({32, 64}, Element::F16);
  two.output(two.collective("all-reduce", x, "tensor"));
  two.output(two.apply("matmul", {x, two.weight({64, 128}, Element::F16)}));
  print("overlap", coster.costOf(two, {.runtime = Runtime{.name = "serial"}}).cycles(),
        coster.costOf(two, {.runtime = Runtime{.name = "beside", .overlapsCollectives = true}}).cycles());
}

void useRules(const Registry& registry, const Target& chip) {
  // The pass leaves one product of 262144 MACs. Two devices take 1128 cycles for half each, and
  // gather 8192 bytes in 1256. Training adds the gradient of the weights, which has as many MACs.
  Graph g;
  g.output(g.map("relu", {g.matmul(g.input({32, 64}, Element::F16), g.weight({64, 128}, Element::F16))}));
  const NetworkCost cost = costOf(g, registry, chip, {.keepsGraphs = true});
  print("pass", cost.cycles(), graphText(cost.graphs.at(0)).find("com.toy.ReluProduct") != std::string::npos);
  print("shard", costOf(g, registry, chip, {.devices = 2}).cycles());
  const NetworkCost step = costOf(g, registry, chip, {.training = Training{}});
  print("gradient", step.macs(), step.isLowerBound());

  // The substitute takes 70 + 262144/256 cycles.
  const Target bare = Target::fromJson(R"({"kind": "bare", "clockHz": 1e9, "memoryBytesPerSecond": 1e13})");
  print("substitute", costOf(g, registry, bare).cycles());

  // A product of 1256 cycles, and under this runtime a separate SiLU of 1064.
  Graph gated(registry);
  gated.output(gated.apply("com.toy.Gate", {gated.input({32, 64}, Element::F16), gated.weight({64, 128}, Element::F16)}));
  print("decomposition", costOf(gated, registry, chip, {.runtime = Runtime{.name = "unfused"}}).cycles());
}

void useLanguageModel(const Registry& registry, const Target& chip) {
  // Parameters: 2 x 16384 for the vocabulary, 2 x 12288 for attention, 24576 for the dense layer,
  // 24576 + 256 for the experts, and 384 for the norms, so 107136 of 2 bytes.
  // A token has 2 layers x 2 heads x 16 keys and as many values: 256 bytes, for 2 x 32 tokens.
  const auto toy = LanguageModel::fromFile("files/config.json", {.file = "files/families.json"});
  const Request request{.batch = 2, .prompt = 24, .generate = 8};
  const NetworkCost one = costOf(toy, request, registry, chip);
  print("request", one.memory.weights, one.memory.cache, one.generation->firstTokenSeconds < one.seconds());
  const NetworkCost many = costOf(toy, request, registry, chip, {.devices = 2, .stages = 2, .replicas = 2});
  print("devices", many.devices, many.stages.size(), many.allDevices());
  const NetworkCost server =
      costOf(toy, {.prompt = 24, .generate = 8, .cacheType = Element::F8, .concurrency = 4}, registry, chip);
  print("server", server.generation->concurrency, server.generation->running, server.memory.cache);

  // Adam keeps two moments and the master weights, at 4 bytes each. 8 samples are 2 x 2 x 2.
  const Training training{.batch = 8, .microBatch = 2, .recompute = Training::Recompute::All};
  const NetworkCost step = costOf(toy, {.prompt = 24}, registry, chip, {.replicas = 2, .training = training});
  print("training", step.training->microBatches, step.memory.optimizer, step.training->recomputationSeconds > 0);

  // A collective takes longer than any kernel that it halves, so replicas win.
  const std::vector<Target> targets{chip};
  const SearchResult found = search(toy, {.prompt = 24, .generate = 8},
                                    {.totalDevices = 2, .stages = 1, .expertDevices = 1, .concurrency = 4},
                                    registry, targets);
  for (const Deployment& layout : found.layouts) {
    print("layout", layout.options.devices, layout.options.replicas,
          costOf(toy, layout.request, registry, chip, layout.options).seconds() == layout.seconds);
  }
}

void useCandidates(const Registry& registry, const Target& chip) {
  // Its prior is 3 cycles an element.
  const std::vector<std::uint64_t> sizes{10, 1001, 1000};
  std::vector<std::uint64_t> cycles(sizes.size());
  const ColumnResult all = registry.bind("mine::Scan<f16>", chip, {"elements"}).column({sizes}, cycles);
  print("column", cycles[0], cycles[1] == kInfeasible, cycles[2], all.infeasible, spelling(all.fidelity));
  print("tuned", registry.estimate("mine::Scan<f16>", {{"elements", 10}}, chip.with({{"tuned.scan.perElement", 5}})).cycles);

  // A stage holds 64 x (128 + 256) halves, or 49152 bytes. An SM has room for 4 stages, and not 5.
  const Target h100 = Target::named("h100");
  const auto tiled = registry.bind("gpu::Matmul<bf16>", h100, {"stages"},
                                   {{"m", 4096}, {"n", 4096}, {"k", 4096}, {"tileM", 128}, {"tileN", 256}, {"tileK", 64}});
  const std::vector<std::uint64_t> stages{3, 4, 5};
  const ColumnResult some = tiled.column({stages}, cycles);
  print("stages", some.infeasible, cycles[2] == kInfeasible);
}

/// In the order of the file.
void useRuntime() {
  const Runtime r = loadRuntime("files/runtime.json");
  print("runtime", r.fusions.attention, r.fusions.accumulation, r.overlapsCollectives, r.overlapsTransfers,
        r.overlapsReplicas, r.overlapsSends, r.pipelinedShare, r.contention, r.hasOwnAllReduce, r.attentionRate,
        r.hasFloatGradients, r.balancesStages, r.regathers, r.keepsChannelsFirst, r.promptChunk);
  print("efficiency", r.efficiency.depthwiseConvolution, r.efficiency.normalisation,
        r.efficiency.convolutionGradient, r.efficiency.experts, r.efficiency.network);
  print("serving", r.host.promptLayer, r.host.request, r.host.queuedKernel, r.host.queuedCollective,
        r.serving.memoryShare, r.serving.waitedSteps, r.serving.waitedPrompts);
}

} // namespace

int main(int /*argc*/, char** argv) {
  Registry registry;
  gpu::addEstimators(registry);
  addRoofline(registry);
  fit::loadEstimators(registry, "files/kernels.json");
  loadPlugin(registry, argv[1]);
  const Target chip = Target::fromFile("files/chip.json");
  useGraphs(registry, chip, argv[2]);
  useRules(registry, chip);
  useLanguageModel(registry, chip);
  useCandidates(registry, chip);
  useRuntime();
}
