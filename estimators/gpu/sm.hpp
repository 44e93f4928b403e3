#pragma once

#include "vcost/target.hpp"

namespace vcost::gpu {

/// What the blocks of threads on one SM share. It is a view of a Target.
struct Sm {
  explicit Sm(const Target& target);

  double sharedBytes;
  double registerBytes;
  double tensorMemoryBytes; ///< Blackwell's own room for a tile's sums; zero on other cards.
  double mostBlocks;        ///< Of four warps each.
};

} // namespace vcost::gpu
