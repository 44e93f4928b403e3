// What must hold for any graph.

#include "support/graphs.hpp"
#include "support/random_graph.hpp"

namespace vcost::testing::properties {
namespace {

using namespace model;

/// Over all the devices, with what each of them does alike counted once.
struct Totals {
  std::uint64_t macs = 0;
  std::uint64_t weightBytes = 0;
};

class Counter {
public:
  Counter(const Network& network, std::uint64_t devices)
      : network_(&network), devices_(devices), copies_(network.tensors.size()) {
    add(network.nodes, 1);
  }

  Totals totals;

private:
  [[nodiscard]] std::uint64_t waysOf(TensorId id) const {
    return network_->tensors[id].splitBy.empty() ? 1 : devices_;
  }

  void add(const std::vector<Node>& nodes, std::uint64_t runs) {
    for (const Node& node : nodes) {
      const std::uint64_t inner = runs * static_cast<std::uint64_t>(node.integer("count", 1));
      for (const std::optional<TensorId> id : node.inputs) {
        addIfStored(id.value_or(0));
      }
      for (const std::optional<TensorId> id : node.outputs) {
        copies_[id.value_or(0)] = node.is("loop") ? inner : 0;
      }
      totals.macs += runs * macsAt({network_, &node});
      add(node.body, inner);
    }
  }

  void addIfStored(TensorId id) {
    const Tensor& tensor = network_->tensors[id];
    const std::uint64_t copies = std::exchange(copies_[id], 0).value_or(1);
    totals.weightBytes += tensor.constant ? copies * waysOf(id) * tensor.bytes().value() : 0;
  }

  [[nodiscard]] std::uint64_t macsAt(const Site& site) const {
    if (!site.node->is("matmul") && !site.node->is("attention")) {
      return 0;
    }
    const std::uint64_t each =
        site.node->is("matmul") ? site.input().extents().back() : 2 * site.input(1).extents()[2];
    return site.output().elements().value() * each *
           std::max(waysOf(site.node->input(0)), waysOf(site.node->input(1)));
  }

  const Network* network_;
  std::uint64_t devices_;
  /// Of each tensor, those that are still to be counted; one unless it is set.
  std::vector<std::optional<std::uint64_t>> copies_;
};

CostOptions optionsFor(unsigned seed, std::uint64_t devices) {
  return {.threads = 1,
          .runtime = std::array{"compiled", "eager", "tensorrt"}.at(seed % 3),
          .devices = devices,
          .keepsLaunches = true,
          .keepsGraphs = true};
}

TEST_CASE("Passes keep a graph valid, and sharding conserves its work and weights", "[network]") {
  const Coster coster(builtins(), Target::named("h100"));
  for (unsigned seed = 1; seed != 400; ++seed) {
    const RandomGraph random = randomGraph(seed);
    for (const std::uint64_t devices : {1U, 2U, 4U}) {
      INFO("seed " << seed << " on " << devices << '\n' << textOf(random.graph));
      const NetworkCost cost = coster.costOf(random.graph, optionsFor(seed, devices));
      INFO(graphText(cost.graphs.front()));
      REQUIRE_NOTHROW(verify(cost.graphs.front()));
      const Totals totals = Counter(cost.graphs.front(), devices).totals;
      REQUIRE(cost.macs() == random.macs);
      REQUIRE(totals.macs == random.macs);
      REQUIRE(totals.weightBytes == random.weightBytes);
      REQUIRE(cost.memory.weights * devices >= random.weightBytes);
      REQUIRE(cost.memory.weights <= random.weightBytes);
      REQUIRE_FALSE(cost.isLowerBound());
    }
  }
}

TEST_CASE("Asking a launch's query again gives its time", "[network]") {
  const Target target =
      GENERATE(Target::named("h100"), ipu2().with({{"tiles", 8}}),
               Target::fromJson(R"({"kind":"npu","clockHz":1e9,"linkBytesPerSecond":1e9,
                           "memoryBytesPerSecond":1e11,"matrixFlopsPerSecond":{"f16":1e12}})"));
  const Coster coster(builtins(), target);
  std::size_t asked = 0;
  for (unsigned seed = 1; seed != 60; ++seed) {
    const bool hasLink = target.number("linkBytesPerSecond").has_value();
    const NetworkCost cost =
        coster.costOf(randomGraph(seed).graph, optionsFor(seed, hasLink ? 1 + (seed % 2) : 1));
    INFO("seed " << seed << " on " << target.name());
    REQUIRE(cost.cycles() == cost.timeline.cycles);
    for (const Launch& launch : cost.timeline.launches) {
      INFO(launch.vertex);
      if (!launch.vertex.empty()) {
        const double own =
            builtins().estimate(launch.vertex, launch.fields, target).clockCycles(target);
        REQUIRE(own * launch.factor == Approx(launch.cycles()));
        ++asked;
      }
    }
  }
  CHECK(asked > 200);
}

} // namespace
} // namespace vcost::testing::properties
