// The graph and the planner at their usual size, and at ten times that.

#include "networks/networks.hpp"
#include "process.hpp"

#include <fmt/core.h>

namespace vcost::bench {
namespace {

constexpr std::size_t kUsualTiles = 1472;

/// Each compute set has ten vertices on every tile, and no two neighbours are alike.
std::string placedProgram(std::size_t vertices, std::size_t tiles) {
  std::string text = R"({"steps":[{"compute":[)";
  for (std::size_t i = 0; i != vertices; ++i) {
    text += i != 0 && i % (10 * tiles) == 0 ? R"(]},{"compute":[)" : "";
    text += fmt::format(R"({{"vertex":"popops::ScaledAdd2D<half,half,half,false>","tile":{},)"
                        R"("fields":{{"A":[{},7,{},128]}},"layouts":{{"A":"ShortSpan"}}}},)"
                        "\n",
                        i % tiles, 1 + i % 997, 1 + i % 61);
  }
  return text + "]}]}";
}

void timeOnTiles(benchmark::State& state, std::size_t tiles, std::vector<std::string> words) {
  words.insert(words.begin(), VCOST_PROGRAM);
  words.insert(words.end(), {"--set", fmt::format("tiles={}", tiles)});
  timeProcess(state, words);
}

template <std::size_t Vertices, std::size_t Tiles> void costGraph(benchmark::State& state) {
  const ScratchFile program(".json", placedProgram(Vertices, Tiles));
  timeOnTiles(state, Tiles, {"graph", program.path()});
}

template <std::size_t Tiles> void planMatmul(benchmark::State& state) {
  timeOnTiles(state, Tiles,
              {"plan", "matmul", "m=4096", "k=4096", "n=4096", "passes=forward,backward,update"});
}

template <std::size_t Tiles> void planConv(benchmark::State& state) {
  timeOnTiles(state, Tiles,
              {"plan", "conv", "batch=4", "field=56,56", "kernel=3,3", "inChannels=64",
               "outChannels=64", "passes=forward,backward,update"});
}

template <std::size_t Tiles> void costResnet50(benchmark::State& state) {
  const ScratchFile file(".onnx", networks::resnet50().bytes());
  timeOnTiles(state, Tiles, {"model", file.path(), "--dim", "N=4", "--type", "half"});
}

BENCHMARK(costGraph<100'000, kUsualTiles>)->Name("Vertices/baseline")->Apply(processRuns<3>);
BENCHMARK(costGraph<1'000'000, kUsualTiles>)
    ->Name("Vertices/ten times as many")
    ->Apply(processRuns<3>);

BENCHMARK(costGraph<20 * kUsualTiles, kUsualTiles>)
    ->Name("GraphTiles/baseline")
    ->Apply(processRuns<5>);
BENCHMARK(costGraph<200 * kUsualTiles, 10 * kUsualTiles>)
    ->Name("GraphTiles/ten times as many, as full")
    ->Apply(processRuns<5>);

BENCHMARK(planMatmul<kUsualTiles>)->Name("MatmulTiles/baseline")->Apply(processRuns<5>);
BENCHMARK(planMatmul<10 * kUsualTiles>)
    ->Name("MatmulTiles/ten times as many")
    ->Apply(processRuns<5>);

BENCHMARK(planConv<kUsualTiles>)->Name("ConvTiles/baseline")->Apply(processRuns<5>);
BENCHMARK(planConv<10 * kUsualTiles>)->Name("ConvTiles/ten times as many")->Apply(processRuns<5>);

BENCHMARK(costResnet50<kUsualTiles>)->Name("ModelTiles/baseline")->Apply(processRuns<5>);
BENCHMARK(costResnet50<10 * kUsualTiles>)
    ->Name("ModelTiles/ten times as many")
    ->Apply(processRuns<5>);

} // namespace
} // namespace vcost::bench
