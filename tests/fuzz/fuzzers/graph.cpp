// A stored graph: costed, listed and saved again.

#include "fuzz/fuzzers/harness.hpp"
#include "work/graph_file.hpp"

namespace vcost::fuzz {
namespace {

void readStoredGraph(std::string_view input) {
  io::JsonParser parser;
  const model::Network network = model::readGraph(parser.parse(input));
  claim("a saved graph is the same again", [&] {
    const std::string saved = model::graphJson(network);
    return model::graphText(model::readGraph(parser.parse(saved))) == model::graphText(network);
  });
  Dice dice(static_cast<unsigned>(input.size()));
  const model::NetworkCost cost =
      model::costOf(network, builtins(), dice.oneIn(4) ? smallIpu() : h100(),
                    {.threads = 1,
                     .runtime = dice.pick(std::array{"eager", "compiled", "tensorrt"}),
                     .devices = 1 + dice.below(2),
                     .stages = dice.oneIn(4) ? 2U : 1U,
                     .keepsLaunches = true,
                     .keepsGraphs = true});
  static_cast<void>(model::graphText(cost.graphs.front(), true));
  claim("its layers take as long as its timeline",
        [&] { return cost.cycles() == cost.timeline.cycles; });
}

Texts graphSeeds() {
  return {projectFile("tests/data/graph-v1.json"), projectFile("tests/data/graph-kinds.json"),
          projectFile("examples/plugin/activations.json")};
}

} // namespace

Fuzzer graphFuzzer() { return {"graph", readStoredGraph, graphSeeds}; }

} // namespace vcost::fuzz
