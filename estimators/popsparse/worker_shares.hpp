#pragma once

#include "vcost/count.hpp"

#include <array>
#include <cstddef>
#include <span>

namespace vcost::popsparse {

/// A result of some rows and columns, cut into a rectangle for each worker as PopLibs cuts it: a
/// grid whose last row and column take what is left over, and then the largest piece in two for as
/// long as a worker is idle.
class WorkerShares {
public:
  struct Share {
    Count rows;
    Count columns;
  };

  WorkerShares(Count rows, Count columns, Count workers);

  [[nodiscard]] std::span<const Share> all() const { return {shares_.data(), count_}; }

private:
  /// The most that a target may have.
  static constexpr std::size_t kMostWorkers = 64;

  /// False if it is a single element.
  bool halveLargest();

  std::array<Share, kMostWorkers> shares_{};
  std::size_t count_ = 0;
};

} // namespace vcost::popsparse
