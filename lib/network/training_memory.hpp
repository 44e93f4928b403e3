#pragma once

// What the stages of a step of training hold.

#include "network/pieces.hpp"
#include "network/pricing.hpp"

namespace vcost::model {

struct StageMemory {
  /// At its peak, with one micro-batch in flight.
  Memory ofOne;
  /// What the forward pass of each further one saves.
  Count saved;

  [[nodiscard]] Memory with(double inFlight) const;
};

class TrainingMemory {
public:
  /// It refers to the first two.
  TrainingMemory(const Compiled& compiled, const passes::TrainingStep& step, MemoryUse use);

  /// The elements of the trained weights on one device of a stage, and of those that it updates.
  [[nodiscard]] Count parametersOf(std::span<const Piece> pieces) const;
  [[nodiscard]] Count updatedOf(std::span<const Piece> pieces) const;
  [[nodiscard]] Element weightType() const;

  [[nodiscard]] StageMemory of(std::span<const Piece> pieces) const;

private:
  /// Of a layer, over all its iterations.
  struct Needs {
    Count saved;
    /// At the fullest of its tasks.
    Count activations;
    Count temporaries;
    Count logits;

    [[nodiscard]] Count working() const { return activations + temporaries + logits; }
  };

  [[nodiscard]] std::vector<bool> findSaved();
  void findPeaks(const std::vector<bool>& isSaved);
  void addStored(Memory& memory, std::span<const Piece> pieces) const;

  const Compiled* compiled_;
  const passes::TrainingStep* step_;
  MemoryUse use_;
  std::vector<Needs> needs_;
};

} // namespace vcost::model
