#include "network/pricing.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"
#include "work/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace vcost::model {
namespace {

void charge(Layer& layer, const StepPrice& once, Count runs) {
  StepPrice all;
  all.add(once, runs);
  layer.phases = all.phases;
  layer.flops = all.flops.value();
  layer.tempBytes = all.tempBytes.value();
  layer.fidelity = all.fidelity;
  layer.plan = all.plan;
}

/// Says each warning once, with the first of the layers that raised it.
class LayerWarnings {
public:
  void add(const std::string& warning, const Layer& layer) { raisedBy_[warning].push_back(&layer); }

  void appendTo(std::vector<std::string>& warnings) const {
    for (const auto& [warning, layers] : raisedBy_) {
      const std::string others =
          layers.size() > 1 ? fmt::format(" and {} more", layers.size() - 1) : "";
      warnings.push_back(fmt::format("{}{}: {}", inQuotes(layers.front()->name), others, warning));
    }
  }

private:
  std::map<std::string, std::vector<const Layer*>> raisedBy_;
};

} // namespace

NetworkCost price(const WorkGraph& graph, Machine& machine, const Target& target) {
  NetworkCost cost{.target = target, .layers = graph.sources, .warnings = graph.warnings};
  machine.prepare(graph);
  LayerWarnings warnings;
  std::string oversized;
  std::vector<Count> temporaries(graph.steps.size());
  for (std::size_t at = 0; at != graph.steps.size(); ++at) {
    const WorkStep& step = graph.steps[at];
    if (step.operations.empty() || step.isView()) {
      continue;
    }
    Layer& layer = cost.layers.at(static_cast<std::size_t>(step.sources.front()));
    try {
      const StepPrice priced = machine.price(graph, step);
      charge(layer, priced, step.runs);
      temporaries[at] = priced.tempBytes;
      for (const std::string& warning : priced.warnings) {
        warnings.add(warning, layer);
      }
    } catch (const Error& error) {
      layer.status = Layer::Status::Unmodelled;
      layer.plan = error.what();
      warnings.add("not costed: " + layer.plan, layer);
      if (error.code() == ErrorCode::DoesNotFit && oversized.empty()) {
        oversized = layer.name;
      }
    }
  }
  warnings.appendTo(cost.warnings);
  cost.memory = memoryOf(graph, temporaries);
  cost.memory.oversizedLayer = oversized;
  return cost;
}

} // namespace vcost::model
