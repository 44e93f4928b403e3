#include "support/costing.hpp"

#include "support/shell.hpp"

#include <algorithm>

namespace vcost::testing {

model::Network networkOf(const networks::Graph& graph) {
  const TemporaryFolder folder;
  return model::loadOnnx(folder.file("network.onnx", networks::Model{graph, 21}.bytes()));
}

model::NetworkCost costOf(const networks::Graph& graph, const Target& target,
                          const model::CostOptions& options) {
  return model::costOf(networkOf(graph), builtins(), target, options);
}

model::NetworkCost gpuCostOf(const networks::Graph& graph, const model::CostOptions& options) {
  return costOf(graph, Target::named("h100"), options);
}

std::vector<std::string> kernelsOf(const model::NetworkCost& cost) {
  std::vector<std::string> kernels;
  for (const model::Layer& layer : cost.layers) {
    if (layer.cycles() != 0) {
      kernels.push_back(layer.plan.substr(0, layer.plan.find(' ')));
    }
  }
  return kernels;
}

std::ptrdiff_t warningsWith(const model::NetworkCost& cost, std::string_view text) {
  return std::ranges::count_if(cost.warnings,
                               [&](const std::string& warning) { return contains(warning, text); });
}

} // namespace vcost::testing
