#pragma once

// What the stages of a step of training hold.

#include "network/pieces.hpp"
#include "network/pricing.hpp"

namespace vcost::model {

class TrainingMemory {
public:
  /// It refers to the first two.
  TrainingMemory(const Compiled& compiled, const passes::TrainingStep& step, Count replicas,
                 MemoryUse use);

  /// The elements of the trained weights on one device of a stage, and of those that it updates.
  [[nodiscard]] Count parametersOf(std::span<const Piece> pieces) const;
  [[nodiscard]] Count updatedOf(std::span<const Piece> pieces) const;
  [[nodiscard]] Element weightType() const;

  /// At its peak, with the forward passes of `inFlight` micro-batches done.
  [[nodiscard]] Memory of(std::span<const Piece> pieces, double inFlight) const;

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
  Count replicas_;
  MemoryUse use_;
  std::vector<Needs> needs_;
};

} // namespace vcost::model
