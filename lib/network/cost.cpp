#include "io/json_writer.hpp"
#include "io/target_file.hpp"
#include "network/generation.hpp"
#include "network/misfit.hpp"
#include "network/workload.hpp"

#include <array>
#include <deque>
#include <mutex>

namespace vcost::model {
namespace {

NetworkCost costValid(const Network& network, Machine& machine, const CostOptions& options) {
  const Setting setting(machine, options, network.runtime);
  Phase phase(network, setting);
  NetworkCost cost =
      costWorkload(std::array{&phase}, setting, setting.precision.tensors.value_or(Element::F32));
  if (!cost.memory.fits()) {
    const std::optional<Hint> stages = cost.memory.oversizedLayer.empty()
                                           ? stagesThatFit(network, setting, cost.memory.capacity)
                                           : std::nullopt;
    warnOfMisfit(cost, stages ? spell({*stages, " would fit"}, options.speller) : "");
  }
  return cost;
}

} // namespace

NetworkCost costOf(const Network& network, const Registry& registry, const Target& target,
                   const CostOptions& options) {
  verify(network, registry);
  return costValid(network, *machineFor(registry, target), options);
}

NetworkCost costOf(const Graph& graph, const Registry& registry, const Target& target,
                   const CostOptions& options) {
  return costValid(graph.network(), *machineFor(registry, target), options);
}

NetworkCost costOf(const LanguageModel& model, const Request& request, const Registry& registry,
                   const Target& target, const CostOptions& options) {
  return costGeneration(model, request, *machineFor(registry, target), options);
}

struct Coster::Kept {
  std::unique_ptr<Machine> machine;
  std::mutex turn{};
};

struct Coster::State {
  explicit State(Registry copy) : registry(std::move(copy)) {}

  std::shared_ptr<Kept> keptFor(const Target& target) {
    constexpr std::size_t kMostTargets = 8;
    std::string keys = io::jsonLine([&](io::JsonWriter& json) { io::writeTarget(json, target); });
    const std::scoped_lock lock(turn);
    for (const auto& [known, kept] : latest) {
      if (known == keys) {
        return kept;
      }
    }
    if (latest.size() == kMostTargets) {
      latest.pop_front();
    }
    auto kept = std::make_shared<Kept>();
    kept->machine = machineFor(registry, target);
    return latest.emplace_back(std::move(keys), std::move(kept)).second;
  }

  Registry registry;
  std::mutex turn;
  /// Each under all the keys of its target, oldest first.
  std::deque<std::pair<std::string, std::shared_ptr<Kept>>> latest;
};

Coster::Coster(const Registry& registry, const Target& target)
    : state_(std::make_shared<State>(registry)), kept_(state_->keptFor(target)) {}

Coster Coster::on(const Target& target) const {
  Coster other = *this;
  other.kept_ = state_->keptFor(target);
  return other;
}

const Registry& Coster::registry() const { return state_->registry; }

NetworkCost Coster::costOf(const Network& network, const CostOptions& options) const {
  verify(network, registry());
  const std::scoped_lock lock(kept_->turn);
  return costValid(network, *kept_->machine, options);
}

NetworkCost Coster::costOf(const Graph& graph, const CostOptions& options) const {
  const std::scoped_lock lock(kept_->turn);
  return costValid(graph.network(), *kept_->machine, options);
}

NetworkCost Coster::costOf(const LanguageModel& model, const Request& request,
                           const CostOptions& options) const {
  const std::scoped_lock lock(kept_->turn);
  return costGeneration(model, request, *kept_->machine, options);
}

} // namespace vcost::model
