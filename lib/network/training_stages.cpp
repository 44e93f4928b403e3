#include "network/training_stages.hpp"

#include "network/optimizer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {

TrainingStages::TrainingStages(const MicroBatch& micro) {
  choosePieces(micro);
  const TrainingMemory& memory = micro.memory;
  std::vector<Piece> all;
  Count held;
  Count updated;
  for (const std::vector<Piece>& stage : pieces) {
    memories.push_back(memory.of(stage));
    held += memory.parametersOf(stage);
    updated = max(updated, memory.updatedOf(stage));
    all.insert(all.end(), stage.begin(), stage.end());
  }
  tiedBytes = bytesOf(minusOrZero(held, memory.parametersOf(joined(all))),
                      micro.step.gradientType(memory.weightType()));
  trainsMostWeights = 2 * bytesOf(memory.parametersOf(pieces.front()), memory.weightType()) >=
                      memories.front().ofOne.weights;
  if (micro.step.options.optimizer != Training::Optimizer::None) {
    priceUpdate(micro, updated);
  }
}

void TrainingStages::choosePieces(const MicroBatch& micro) {
  const std::span<const Task> tasks = micro.compiled.tasks.all();
  const auto backward = std::ranges::find_if(tasks, [&](const Task& task) {
    const std::optional<passes::Role> role = micro.step.roleOf(*task.main);
    return role == passes::Role::Recomputed || role == passes::Role::Backward;
  });
  const std::vector<Piece> all = piecesOf({tasks.begin(), backward}, micro.compiled.layers);
  const Count inLoops =
      std::ranges::count_if(all, [](const Piece& p) { return p.loop != nullptr; });
  stackedLayers = inLoops == 0 ? Count(all.size()) : inLoops;
  const std::uint64_t stages = micro.setting->options->stages;
  if (stages > stackedLayers) {
    refuseOption("stages", fmt::format("is {}, but the network has {} layers to share out", stages,
                                       stackedLayers.value()));
  }
  pieces = stages == 1 || (inLoops != 0 && !micro.setting->machine->habits().balancesStages)
               ? evenStages(all, stages)
               : bestStages(all, micro.plain, stages, nullptr, [](std::size_t) { return Count(); });
}

void TrainingStages::priceUpdate(const MicroBatch& micro, Count parameters) {
  CostOptions plain = *micro.setting->options;
  plain.training.reset();
  Setting setting = *micro.setting;
  setting.options = &plain;
  setting.precision = {};
  const Element weights = micro.memory.weightType();
  Compiled compiled(optimizerGraph(micro.step.options.optimizer, parameters, weights,
                                   micro.step.gradientType(weights)),
                    setting, 1);
  const Priced priced(compiled, setting);
  const Span all{.end = compiled.tasks.all().size(), .shift = layersIn(pieces)};
  update = priced.schedule({.spans = {all}, .keepsLaunches = true}, {}).timeline;
  fillIn(compiled.layers, priced.charges());
  layersOfUpdate = std::move(compiled.layers);
  trafficOfUpdate = priced.totals().trafficBytes;
}

} // namespace vcost::model
