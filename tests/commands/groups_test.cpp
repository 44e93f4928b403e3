#include "commands/model/groups.hpp"
#include "support/testing.hpp"

#include <fmt/core.h>

namespace vcost::testing {
namespace {

using GroupLines = std::vector<std::string>;

model::Layer timedLayer(std::string name, std::string op, std::uint64_t cycles) {
  return {.name = std::move(name), .op = std::move(op), .phases = {.compute = cycles}};
}

/// Each as its depth, name, nodes and cycles.
GroupLines linesOf(const commands::Groups& groups, const model::NetworkCost& cost) {
  GroupLines lines;
  for (const commands::Group& group : groups) {
    lines.push_back(fmt::format("{} {} {} {}", group.depth, group.name, group.layers.size(),
                                group.costIn(cost).cycles()));
  }
  return lines;
}

model::NetworkCost threeBlocks() {
  model::NetworkCost cost{.target = ipu2(), .layers = {timedLayer("/head/Gemm", "Gemm", 50)}};
  for (int block = 0; block != 3; ++block) {
    const std::string path = fmt::format("/encoder/layer.{}/", block);
    cost.layers.push_back(timedLayer(path + "attention/MatMul_1", "MatMul", 10));
    cost.layers.push_back(timedLayer(path + "attention/Reshape", "Reshape", 0));
    cost.layers.push_back(timedLayer(path + "mlp/fc1/MatMul", "MatMul", 30));
    cost.layers.push_back(timedLayer(path + "mlp/fc2/MatMul", "MatMul", 20));
  }
  return cost;
}

TEST_CASE("Repeats of a layer rank by their sum, above a costlier single one", "[commands]") {
  const model::NetworkCost cost = threeBlocks();
  CHECK(linesOf(commands::byRepeats(cost), cost) ==
        GroupLines{"0 /encoder/layer.0/mlp/fc1/MatMul 3 90",
                   "0 /encoder/layer.0/mlp/fc2/MatMul 3 60", "0 /head/Gemm 1 50",
                   "0 /encoder/layer.0/attention/MatMul_1 3 30"});
  CHECK(linesOf(commands::byOperator(cost), cost) ==
        GroupLines{"0 MatMul 9 180", "0 Gemm 1 50", "0 Reshape 3 0"});
}

TEST_CASE("Modules form a tree in which numbered copies are one", "[commands]") {
  const model::NetworkCost cost = threeBlocks();
  CHECK(linesOf(commands::byModule(cost, 10), cost) ==
        GroupLines{"0 encoder/layer.* 9 180", "1 encoder/layer.*/mlp 6 150",
                   "2 encoder/layer.*/mlp/fc1 3 90", "2 encoder/layer.*/mlp/fc2 3 60",
                   "1 encoder/layer.*/attention 3 30", "0 head 1 50"});
  CHECK(linesOf(commands::byModule(cost, 2), cost) ==
        GroupLines{"0 encoder/layer.* 9 180", "1 encoder/layer.*/mlp 6 150"});
}

TEST_CASE("A module has the MACs of a product that was merged into another", "[commands]") {
  model::NetworkCost cost{
      .target = ipu2(),
      .layers = {timedLayer("mlp.gate", "MatMul", 4), timedLayer("mlp.up", "MatMul", 0)}};
  cost.layers[0].macs = 100;
  cost.layers[1].macs = 20;
  const commands::Group whole = commands::byModule(cost, 10).at(0);
  CHECK(whole.name == "mlp");
  CHECK(whole.costIn(cost).macs == 120);
}

TEST_CASE("Modules come from dotted names too, and never from flat ones", "[commands]") {
  const model::NetworkCost dotted{.target = ipu2(),
                                  .layers = {timedLayer("blocks.0.conv1", "Conv", 4),
                                             timedLayer("blocks.1.conv1", "Conv", 5),
                                             timedLayer("Gelu_7", "com.microsoft.Gelu", 1)}};
  CHECK(linesOf(commands::byModule(dotted, 10), dotted) ==
        GroupLines{"0 blocks.*/conv1 2 9", "0 (no module) 1 1"});
  const model::NetworkCost flat{
      .target = ipu2(),
      .layers = {timedLayer("node_linear_1", "Gemm", 4), timedLayer("", "Add", 1)}};
  CHECK(commands::byModule(flat, 10).empty());
}

} // namespace
} // namespace vcost::testing
