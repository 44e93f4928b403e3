#include "machines/ipu/program/tile_load.hpp"

#include <algorithm>
#include <vector>

namespace vcost::graph {
namespace {

/// Assigns copies to the least busy workers, bisecting on the finish time so that the cost does not
/// grow with `copies`. Returns how many are left, which is fewer than the workers.
Count dealInBulk(std::vector<Count>& busyUntil, Count length, Count copies) {
  const auto startingBefore = [&](Count time, Count worker) {
    return ceilDiv(minusOrZero(time, worker), length);
  };
  const auto dealtBefore = [&](Count time) {
    Count dealt;
    for (const Count worker : busyUntil) {
      dealt += startingBefore(time, worker);
    }
    return dealt;
  };
  Count reached = 0;
  Count beyond = *std::max_element(busyUntil.begin(), busyUntil.end()) +
                 length * (copies / busyUntil.size()) + 1;
  while (reached + 1 != beyond) {
    const Count middle = reached + (beyond - reached) / 2;
    (dealtBefore(middle) <= copies ? reached : beyond) = middle;
  }
  const Count left = copies - dealtBefore(reached);
  for (Count& worker : busyUntil) {
    worker += length * startingBefore(reached, worker);
  }
  return left;
}

} // namespace

void TileLoad::add(const Result& vertex, Count copies, Count workers) {
  const Count length = durationOf(vertex, workers);
  if (!vertex.needsOneWorker()) {
    tileVertexCycles_ += copies * length;
  } else if (length != 0) {
    workerCopiesByLength_[length] += copies;
  }
}

void TileLoad::remove(const Result& vertex, Count copies, Count workers) {
  const Count length = durationOf(vertex, workers);
  if (!vertex.needsOneWorker()) {
    tileVertexCycles_ -= copies * length;
  } else if (length != 0) {
    Count& left = workerCopiesByLength_[length];
    left -= copies;
    if (left == 0) {
      workerCopiesByLength_.erase(length);
    }
  }
}

Count TileLoad::cycles(Count workers) const {
  if (workerCopiesByLength_.empty()) {
    return tileVertexCycles_;
  }
  std::vector<Count> busyUntil(workers.value());
  for (const auto& [length, copies] : workerCopiesByLength_) {
    for (Count left = copies > 8 * workers ? dealInBulk(busyUntil, length, copies) : copies;
         left != 0; left -= 1) {
      *std::min_element(busyUntil.begin(), busyUntil.end()) += length;
    }
  }
  return tileVertexCycles_ + *std::max_element(busyUntil.begin(), busyUntil.end());
}

} // namespace vcost::graph
