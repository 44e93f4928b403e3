#include "network/workload.hpp"

#include "core/text.hpp"
#include "network/pricing.hpp"
#include "network/stages.hpp"
#include "vcost/error.hpp"
#include "work/operations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace vcost::model {
namespace {

void addLayer(Layer& total, const Layer& part, Count times) {
  total.macs = (total.macs + times * part.macs).value();
  if (times == 0 || part.status == Layer::Status::Free) {
    return;
  }
  // The phase that takes longest says how the layer runs.
  const bool leads =
      total.status != Layer::Status::Unmodelled &&
      (part.status == Layer::Status::Unmodelled || times * part.cycles() > total.cycles());
  if (leads) {
    total.status = part.status;
    total.plan = part.plan;
  }
  total.phases += scaled(part.phases, times);
  total.flops = (total.flops + times * part.flops).value();
  total.bytes = (total.bytes + times * part.bytes).value();
  total.tempBytes = std::max(total.tempBytes, part.tempBytes);
  total.fidelity = std::max(total.fidelity, part.fidelity);
}

/// Each once, with the first of the layers that raised it.
void addWarnings(const std::vector<PricedGraph>& priced, NetworkCost& cost) {
  std::map<std::string_view, std::set<SourceId>> raised;
  for (const PricedGraph& each : priced) {
    for (const auto& [warning, sources] : each.raised) {
      raised[warning].insert(sources.begin(), sources.end());
    }
  }
  for (const auto& [warning, sources] : raised) {
    const Layer& first = cost.layers.at(static_cast<std::size_t>(*sources.begin()));
    const std::string others =
        sources.size() > 1 ? fmt::format(" and {} more", sources.size() - 1) : "";
    cost.warnings.push_back(fmt::format("{}{}: {}", inQuotes(first.name), others, warning));
  }
}

/// The rate at which the machine would do the products if each ran at its own type's peak.
double peakOfMix(const std::map<Element, double>& macsByType, Machine& machine, Element usualType) {
  double macs = 0;
  double seconds = 0;
  for (const auto& [element, count] : macsByType) {
    const double peak = machine.limits(element).flopsPerSecond;
    if (macsByType.size() == 1 || peak == 0) {
      return peak;
    }
    macs += count;
    seconds += count / peak;
  }
  return seconds == 0 ? machine.limits(usualType).flopsPerSecond : macs / seconds;
}

/// Splits the layers into stages, and charges each transfer to the last layer that takes time
/// before it.
void addStages(std::vector<Phase>& phases, const MemoryUse& use, Machine& machine,
               Costing& costing) {
  NetworkCost& cost = costing.cost;
  std::set<std::string> doubts;
  // For two devices, gathering twice the bytes is each one receiving them once.
  const auto send = [&](const Phase& phase, std::size_t cut) -> StepPrice {
    const Count bytes = phase.graph.sources[cut].bytesBefore;
    if (bytes == 0) {
      return {};
    }
    try {
      return machine.price(phase.graph,
                           {{work::Collective{work::Collective::Kind::AllGather, 2 * bytes, 2}}});
    } catch (const Error& error) {
      return {.fidelity = Fidelity::Rough,
              .warnings = {std::string("not costed: ") + error.what()}};
    }
  };
  const auto transferCycles = [&](std::size_t cut) {
    Count cycles;
    for (const Phase& phase : phases) {
      cycles += phase.times * send(phase, cut).phases.total();
    }
    return cycles;
  };
  costing.stages =
      bestStages(phases.front().graph, use, cost, costing.parallelism.stages, transferCycles);
  for (std::size_t index = 0; index + 1 < costing.stages.size(); ++index) {
    Stage& stage = costing.stages[index];
    const std::size_t cut = stage.firstLayer + stage.layers;
    std::size_t sender = cut - 1;
    while (sender != stage.firstLayer && cost.layers[sender].status != Layer::Status::Costed) {
      --sender;
    }
    for (Phase& phase : phases) {
      const StepPrice once = send(phase, cut);
      phase.cycles += once.phases.total();
      stage.sentBytes =
          (stage.sentBytes + phase.times * phase.graph.sources[cut].bytesBefore).value();
      cost.layers[sender].phases += scaled(once.phases, phase.times);
      cost.layers[sender].fidelity = std::max(cost.layers[sender].fidelity, once.fidelity);
      doubts.insert(once.warnings.begin(), once.warnings.end());
    }
    cost.layers[sender].plan += "; then sends to the next stage";
  }
  for (const std::string& doubt : doubts) {
    cost.warnings.push_back("between stages: " + doubt);
  }
  cost.memory =
      std::ranges::max(costing.stages, {}, [](const Stage& s) { return s.memory.total(); }).memory;
}

} // namespace

Precision checkedPrecision(const CostOptions& options, const Parallelism& parallelism) {
  const auto require = [](bool holds, const std::string& problem, std::string_view field) {
    if (!holds) {
      throw Error(ErrorCode::BadInput, problem, field);
    }
  };
  using enum Element;
  require(!options.type || isFloating(*options.type), "the type must be half, float or quarter",
          "type");
  std::optional<Element> element = options.element;
  if (!element && options.type) {
    element = elementOf(*options.type);
  }
  const bool isNarrow = element == F8 || element == S8;
  require(!element || isNarrow || element == F16 || element == Bf16 || element == F32,
          "the type must be float, half, bf16, fp8 or int8", "type");
  require(!options.partialsType || options.partialsType == Type::Half ||
              options.partialsType == Type::Float,
          "the type of partials must be half or float", "partialsType");
  require(element != F32 || options.partialsType != Type::Half,
          "the type float needs float partials", "partialsType");
  require(options.memoryProportion > 0 && options.memoryProportion <= 1,
          "the memory proportion must be above 0 and at most 1", "memoryProportion");
  checkCount("devices", parallelism.devices);
  checkCount("stages", parallelism.stages);
  return isNarrow ? Precision{F16, element} : Precision{element, std::nullopt};
}

Costing costWorkload(std::vector<Phase>& phases, Machine& machine, const Parallelism& parallelism,
                     Element usualType) {
  const WorkGraph& first = phases.front().graph;
  Costing costing{.cost = {.target = machine.target(), .warnings = first.warnings},
                  .parallelism = parallelism,
                  .runtime = machine.runtime() == nullptr ? "" : machine.runtime()->name};
  NetworkCost& cost = costing.cost;
  std::vector<PricedGraph> priced;
  std::map<Element, double> macsByType;
  for (Phase& phase : phases) {
    PricedGraph& part = priced.emplace_back(price(phase.graph, machine));
    if (phase.hostCycles != 0) { // The host's work ends a step, as it waits for the last result.
      part.layers.back().phases += {.sync = phase.hostCycles.value()};
      part.layers.back().plan += "; then waits for the host";
    }
    for (const Layer& layer : part.layers) {
      phase.cycles += layer.cycles();
    }
    cost.elementwiseFlops = (cost.elementwiseFlops + phase.times * part.elementwiseFlops).value();
    for (const auto& [element, macs] : part.macsByType) {
      macsByType[element] += phase.times.real() * macs;
    }
    if (&phase == phases.data()) {
      cost.layers = std::move(part.layers);
    }
    for (std::size_t index = 0; &phase != phases.data() && index != cost.layers.size(); ++index) {
      addLayer(cost.layers[index], part.layers[index], phase.times);
    }
  }
  addWarnings(priced, cost);
  const Machine::Limits limits = machine.limits(usualType);
  cost.peakFlopsPerSecond = peakOfMix(macsByType, machine, usualType);
  cost.peakBytesPerSecond = limits.bytesPerSecond;
  const MemoryUse use(first, priced.front().temporaries, limits.memoryBytes);
  cost.memory = use.whole();
  if (parallelism.stages != 1) {
    addStages(phases, use, machine, costing);
  }
  cost.memory.oversizedLayer = priced.front().oversizedLayer;
  if (!cost.memory.fits() && cost.memory.oversizedLayer.empty()) {
    costing.fewestStages = fewestStages(first, use);
  }
  return costing;
}

void warnOfMisfit(Costing& costing, const std::string& remedy) {
  NetworkCost& cost = costing.cost;
  const auto size = [](std::uint64_t bytes) {
    const double megabytes = static_cast<double>(bytes) / 1e6;
    return megabytes < 1000 ? fmt::format("{:.1f} MB", megabytes)
                            : fmt::format("{:.2f} GB", megabytes / 1000);
  };
  const Memory& memory = cost.memory;
  const std::string cause =
      memory.oversizedLayer.empty()
          ? fmt::format("it needs {} of {}", size(memory.total()), size(memory.capacity))
          : fmt::format("no plan of {} fits a tile", inQuotes(memory.oversizedLayer));
  costing.misfit = fmt::format("the network does not fit {}, and is timed as if it did: {}{}{}",
                               cost.target.name(), cause, remedy.empty() ? "" : "; ", remedy);
  cost.warnings.push_back(costing.misfit);
}

std::string stagesRemedy(const Costing& costing) {
  return costing.fewestStages == 0 ? ""
                                   : fmt::format("--stages {} would fit", costing.fewestStages);
}

double Costing::runsPerSecond() const {
  const std::uint64_t slowest =
      stages.empty() ? cost.cycles() : std::ranges::max(stages, {}, &Stage::cycles).cycles;
  return slowest == 0 ? 0 : cost.target.clockHz() / static_cast<double>(slowest);
}

} // namespace vcost::model
