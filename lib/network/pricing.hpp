#pragma once

#include "machines/machine.hpp"
#include "work/memory.hpp"

#include <map>

namespace vcost::model {

/// Runs the passes that suit the machine. `products`, if set, is the type in which all multiply.
void runPasses(WorkGraph& graph, Machine& machine, std::optional<Element> products, Count devices);

struct PricedGraph {
  /// For each source. A step that cannot run leaves its sources unmodelled.
  std::vector<Layer> layers{};
  /// For each step.
  std::vector<Count> temporaries{};
  /// The warnings of steps, each with the sources that raised it.
  std::map<std::string, std::vector<SourceId>> raised{};
  std::map<Element, double> macsByType{};
  Count elementwiseFlops = 0;
  std::string oversizedLayer{};
};

[[nodiscard]] PricedGraph price(const WorkGraph& graph, Machine& machine);

} // namespace vcost::model
