#include "networks.hpp"

namespace vcost::networks {

Model gatedBlock() {
  Graph graph{.name = "gated"};
  const std::string x = graph.input("x", {"tokens", 512});
  const std::string hidden =
      graph.apply("com.acme.GatedLinear", {x, graph.weight({512, 2048})}, {}, "up");
  graph.outputs = {graph.apply("MatMul", {hidden, graph.weight({1024, 512})}, {}, "down")};
  return {.graph = std::move(graph)};
}

} // namespace vcost::networks
