#include "machines/kernels/on_chip.hpp"

namespace vcost::model {

OnChipMemory::Shares OnChipMemory::begin(const Task& task) {
  // A loop's body is priced once, so it cannot count on what came in before it.
  if (std::exchange(loop_, task.operation->parent) != task.operation->parent) {
    fetchedAhead_ = 0;
  }
  const OnChipPlacement::Traffic traffic = placement_.trafficOf(task);
  const Count fetched = min(fetchedAhead_, traffic.weights);
  fetchedAhead_ -= fetched;
  const double all = max(traffic.all, 1).real();
  return {traffic.resident.real() / all, (traffic.resident + fetched).real() / all};
}

void OnChipMemory::end(const Task& task, Count idleBytes) {
  const auto position = static_cast<std::size_t>(&task - tasks_->all().data());
  fetchedAhead_ = prefetches_ ? min(fetchedAhead_ + idleBytes, placement_.freeAt(position)) : 0;
}

} // namespace vcost::model
