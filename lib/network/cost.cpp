#include "frontends/onnx/to_work.hpp"
#include "network/pricing.hpp"
#include "network/workload.hpp"

#include <mutex>

namespace vcost::model {

Costing costNetwork(const Network& network, Machine& machine, const CostOptions& options,
                    const Parallelism& parallelism) {
  const Precision precision = checkedPrecision(options, parallelism);
  machine.configure(options);
  std::vector<Phase> phases{{toWork(network, machine.registry(), options.lowerings, precision)}};
  runPasses(phases.front().graph, machine, precision.products, parallelism.devices);
  Costing costing =
      costWorkload(phases, machine, parallelism, precision.tensors.value_or(Element::F32));
  if (!costing.cost.memory.fits()) {
    warnOfMisfit(costing, stagesRemedy(costing));
  }
  return costing;
}

NetworkCost costOf(const Network& network, const Registry& registry, const Target& target,
                   const CostOptions& options) {
  return costNetwork(network, *machineFor(registry, target), options, {}).cost;
}

struct Coster::State {
  State(Registry copy, const Target& target)
      : registry(std::move(copy)), machine(machineFor(registry, target)) {}

  Registry registry;
  std::unique_ptr<Machine> machine;
  std::mutex turn;
};

Coster::Coster(const Registry& registry, const Target& target)
    : state_(std::make_shared<State>(registry, target)) {}

NetworkCost Coster::costOf(const Network& network, const CostOptions& options) const {
  const std::scoped_lock lock(state_->turn);
  return costNetwork(network, *state_->machine, options, {}).cost;
}

} // namespace vcost::model
