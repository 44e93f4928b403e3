#include "networks.hpp"

#include <fmt/core.h>

#include <array>

namespace vcost::networks {
namespace {

struct Maps {
  std::string tensor;
  std::int64_t channels;
};

struct Filter {
  std::int64_t channels;
  std::int64_t size = 1;
  std::int64_t stride = 1;
};

struct Stage {
  std::int64_t width;
  int blocks;
  std::int64_t stride;
};

constexpr std::array<Stage, 4> kStages{{{64, 3, 1}, {128, 4, 2}, {256, 6, 2}, {512, 3, 2}}};
constexpr std::int64_t kExpansion = 4;
constexpr std::int64_t kClasses = 1000;

Attributes squareWindow(std::int64_t size, std::int64_t stride) {
  return {{"kernel_shape", Integers(2, size)},
          {"strides", Integers(2, stride)},
          {"pads", Integers(4, size / 2)}};
}

Maps normalisedConv(Graph& graph, const Maps& in, Filter filter, const std::string& name) {
  const std::string weights =
      graph.weight({filter.channels, in.channels, filter.size, filter.size});
  Names operands{
      graph.apply("Conv", {in.tensor, weights}, squareWindow(filter.size, filter.stride), name)};
  while (operands.size() < 5) { // Scale, bias, mean and variance.
    operands.push_back(graph.weight({filter.channels}));
  }
  return {graph.apply("BatchNormalization", operands, {}, name + ".bn"), filter.channels};
}

Maps activatedConv(Graph& graph, const Maps& in, Filter filter, const std::string& name) {
  const Maps out = normalisedConv(graph, in, filter, name);
  return {graph.apply("Relu", {out.tensor}, {}, name + ".relu"), out.channels};
}

/// `middle` is its 3 by 3 convolution, which in version 1.5 has the stride.
Maps bottleneck(Graph& graph, const Maps& in, Filter middle, const std::string& name) {
  Maps out = activatedConv(graph, in, {middle.channels}, name + ".conv1");
  out = activatedConv(graph, out, middle, name + ".conv2");
  out = normalisedConv(graph, out, {kExpansion * middle.channels}, name + ".conv3");
  const Maps shortcut =
      in.channels == out.channels
          ? in
          : normalisedConv(graph, in, {out.channels, 1, middle.stride}, name + ".downsample");
  const std::string sum = graph.apply("Add", {out.tensor, shortcut.tensor}, {}, name + ".add");
  return {graph.apply("Relu", {sum}, {}, name + ".relu"), out.channels};
}

} // namespace

Model resnet50() {
  Model network{.graph = {.name = "resnet50"}};
  Graph& graph = network.graph;
  Maps maps{graph.input("images", {"N", 3, 224, 224}), 3};
  maps = activatedConv(graph, maps, {.channels = 64, .size = 7, .stride = 2}, "conv1");
  maps.tensor = graph.apply("MaxPool", {maps.tensor}, squareWindow(3, 2), "maxpool");
  for (std::size_t index = 0; index < kStages.size(); ++index) {
    const Stage& stage = kStages.at(index);
    for (int block = 0; block < stage.blocks; ++block) {
      maps = bottleneck(graph, maps, {stage.width, 3, block == 0 ? stage.stride : 1},
                        fmt::format("layer{}.{}", index + 1, block));
    }
  }
  const std::string pooled = graph.apply("GlobalAveragePool", {maps.tensor}, {}, "avgpool");
  const Names operands{graph.apply("Flatten", {pooled}, {}, "flatten"),
                       graph.weight({kClasses, maps.channels}), graph.weight({kClasses})};
  graph.outputs = {graph.apply("Gemm", operands, {{"transB", 1}}, "fc")};
  return network;
}

} // namespace vcost::networks
