#include "work/placement.hpp"

#include <algorithm>

namespace vcost::model {

void OnChipPlacement::Choice::keep(std::span<const Candidate> candidates) {
  for (const Candidate& each : candidates) {
    const auto during = std::span(free).subspan(each.life.first, each.life.end - each.life.first);
    if (std::ranges::all_of(during, [&](Count left) { return left >= each.bytes; })) {
      std::ranges::for_each(during, [&](Count& left) { left -= each.bytes; });
      isResident[each.root] = true;
      saved += each.saved;
    }
  }
}

OnChipPlacement::OnChipPlacement(const Tasks& tasks, Count capacity, CacheCopies copies)
    : tasks_(&tasks) {
  const std::vector<Task>& all = tasks.all();
  std::vector<double> moved(tasks.graph().tensorCount());
  for (const Task& task : all) {
    for (const auto* ids : {&task.reads, &task.writes}) {
      for (const TensorId id : *ids) {
        moved[tasks.rootOf(id)] += task.runs.real() * tasks.bytesRead(id).real();
      }
    }
  }
  const MemoryUse use(tasks, 0, copies);
  MemoryUse::Tally stored(use);
  const auto storedBytes = [&] { return Count(stored.memory().weights) + stored.memory().cache; };
  std::vector<Candidate> weights;
  std::vector<Candidate> activations;
  for (TensorId id = 0; id != moved.size(); ++id) {
    const Tensor& tensor = tasks.tensor(id);
    if (moved[id] != 0 && (tensor.constant || tensor.state)) {
      const Count before = storedBytes();
      stored.keep(id);
      weights.push_back({id, storedBytes() - before, {0, all.size()}, moved[id]});
    } else if (const Life life = use.lifeOf(id);
               life.isWritten && life.first < life.end && !tasks.isKept(id)) {
      // The graph's inputs and outputs lie in the device's memory.
      activations.push_back({id, tensor.bytes(), life, moved[id]});
    }
  }
  const auto worth = [](const Candidate& each) {
    return each.saved / (max(each.bytes, 1).real() * Count(each.life.end - each.life.first).real());
  };
  std::ranges::stable_sort(weights, std::greater(), worth);
  std::ranges::stable_sort(activations, std::greater(), worth);

  chosen_ = {std::vector<bool>(moved.size()), std::vector(all.size(), capacity)};
  Choice weightsFirst = chosen_;
  chosen_.keep(activations);
  // Weights that barely fit may crowd out activations that are worth more. Then a larger memory
  // would be slower, so the better of the two choices stands.
  if (storedBytes() <= capacity) {
    chosen_.keep(weights);
    weightsFirst.keep(weights);
    weightsFirst.keep(activations);
    if (weightsFirst.saved >= chosen_.saved) {
      chosen_ = std::move(weightsFirst);
    }
  }
}

OnChipPlacement::Traffic OnChipPlacement::trafficOf(const Task& task) const {
  Traffic traffic;
  for (const auto* ids : {&task.reads, &task.writes}) {
    for (const TensorId id : *ids) {
      const Count bytes = tasks_->bytesRead(id);
      traffic.all += bytes;
      if (chosen_.isResident[tasks_->rootOf(id)]) {
        traffic.resident += bytes;
      } else if (tasks_->tensor(tasks_->rootOf(id)).constant) {
        traffic.weights += bytes;
      }
    }
  }
  return traffic;
}

} // namespace vcost::model
