#include "popsparse/worker_shares.hpp"

#include <algorithm>

namespace vcost::popsparse {
namespace {

/// A side cut into whole steps, of which the last is stretched to its end.
struct CutSide {
  Count length;
  Count step;

  [[nodiscard]] Count pieces() const { return length / step; }
  [[nodiscard]] Count piece(Count index) const {
    return index + 1 == pieces() ? step + length % step : step;
  }
};

} // namespace

WorkerShares::WorkerShares(Count rows, Count columns, Count workers) {
  const CutSide down{rows, ceilDiv(rows, workers)};
  const CutSide across{columns, ceilDiv(ceilDiv(rows * columns, workers), down.step)};
  for (Count cell = 0; cell != down.pieces() * across.pieces(); cell += 1) {
    shares_.at(count_++) = {down.piece(cell / across.pieces()),
                            across.piece(cell % across.pieces())};
  }
  while (count_ < workers && halveLargest()) {
  }
}

bool WorkerShares::halveLargest() {
  Share& largest =
      *std::ranges::max_element(std::span(shares_).first(count_), {},
                                [](const Share& share) { return share.rows * share.columns; });
  const auto side = largest.rows > largest.columns ? &Share::rows : &Share::columns;
  if (largest.*side == 1) {
    return false;
  }
  Share& added = shares_.at(count_++);
  added = largest;
  largest.*side /= 2;
  added.*side -= largest.*side;
  return true;
}

} // namespace vcost::popsparse
