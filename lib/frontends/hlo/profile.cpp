#include "vcost/hlo.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace vcost::model {
namespace {

bool holdsKernel(const std::vector<Node>& nodes) {
  return std::ranges::any_of(nodes, [](const Node& node) {
    return node.is("kernel") || node.is("wait") || holdsKernel(node.body);
  });
}

} // namespace

bool isCompiledHlo(const Network& network) {
  return network.runtime == "xla" && holdsKernel(network.nodes);
}

std::string xlaProfile(const NetworkCost& cost) {
  // XLA wants the time of one run, however much of it other work hides.
  std::map<std::size_t, double> cycles;
  for (const Launch& launch : cost.timeline.launches) {
    if (launch.cycles() != 0 && launch.stream != "host") {
      cycles[launch.sources.front()] += static_cast<double>(launch.cycles());
    }
  }
  std::map<std::string_view, double> byName;
  for (const auto& [layer, own] : cycles) {
    const std::string_view path = cost.layers[layer].name;
    byName[path.substr(path.rfind('/') + 1)] = own;
  }
  std::string text;
  for (const auto& [name, own] : byName) {
    text += fmt::format("costs {{ name: \"{}\" cost_us: {:.3f} }}\n", name,
                        1e6 * own / cost.target.clockHz());
  }
  return text;
}

} // namespace vcost::model
