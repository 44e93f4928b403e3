#pragma once

// The supervisor of a convolution vertex is a nest of loops around loading the weights and
// starting the workers. Each kernel has a table of what one pass of each loop costs.

#include "common/loops.hpp"

namespace vcost::poplin {

/// A stretch of supervisor code.
struct SupervisorCode {
  Count cycles = 0;
  Count stalls = 0; ///< Each lasts a round of the workers. Tables of assembly code have none.
};

/// A loop whose first pass runs other code than the rest.
struct UnevenLoop {
  SupervisorCode first{};
  SupervisorCode later{};
};

/// A loop that ends each pass with a branch, which is slow whenever it is taken.
[[nodiscard]] constexpr UnevenLoop branchingLoop(Count pass) {
  constexpr Count kNotTaken = 1;
  constexpr Count kTaken = 6;
  return {.first = {pass + kNotTaken}, .later = {pass + kTaken}};
}

/// Adds up the tile cycles of nested loops, which are named from the outermost inwards.
class LoopNest {
public:
  explicit constexpr LoopNest(const IpuTarget& ipu) : stall_(ipu.workerContexts) {}

  /// Code that runs once in each pass of the loop that was opened last.
  constexpr LoopNest& run(Count cycles) {
    cycles_ += trips_ * cycles;
    return *this;
  }

  /// Opens a loop inside the one that was opened last.
  constexpr LoopNest& loop(Count passes, SupervisorCode pass) {
    trips_ *= passes;
    return run(cyclesOf(pass));
  }
  constexpr LoopNest& loop(Count passes, UnevenLoop code) {
    run(ipu::PipelinedLoop{.first = cyclesOf(code.first), .next = cyclesOf(code.later)}.cycles(
        passes));
    trips_ *= passes;
    return *this;
  }

  [[nodiscard]] constexpr Count cycles() const { return cycles_; }

private:
  [[nodiscard]] constexpr Count cyclesOf(SupervisorCode code) const {
    return code.cycles + code.stalls * stall_;
  }

  Count stall_;
  Count trips_ = 1;
  Count cycles_ = 0;
};

} // namespace vcost::poplin
