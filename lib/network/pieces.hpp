#pragma once

// Where a network can be cut into stages. The iterations of a loop that have weights of their own
// can go to different stages, and the loop is not written out for that.

#include "network/layers.hpp"
#include "work/memory.hpp"

namespace vcost::model {

/// A place between two tasks, outside any loop, that parts no layers that a task has merged.
struct Cut {
  std::size_t layer = 0;
  std::size_t task = 0;
};
/// In order, each with something to run on either side.
[[nodiscard]] std::vector<Cut> cutsIn(std::span<const Task> tasks);

/// What lies between two cuts or, if that is such a loop, some of its iterations.
struct Piece {
  Cut from;
  Cut to;
  /// Without the free layers around a loop, unless it has the first or the last iteration.
  std::size_t firstLayer = 0;
  std::size_t endLayer = 0;
  const Operation* loop = nullptr;
  Count first = 0;
  Count iterations = 1;
  Count of = 1;

  [[nodiscard]] bool isWhole() const { return iterations == of; }
  /// Its part of what all the iterations have.
  [[nodiscard]] Count share(Count all) const {
    return all == 0 ? all : all / of * iterations + all % of * iterations / of;
  }
  [[nodiscard]] Count cyclesIn(std::span<const Charge> charges) const;
};

/// The smallest pieces, in order. A long network keeps, of each run of neighbouring cuts, only the
/// one that the fewest bytes cross.
[[nodiscard]] std::vector<Piece> piecesOf(std::span<const Task> tasks,
                                          std::span<const Layer> layers);

/// The same, with the iterations of each loop together.
[[nodiscard]] std::vector<Piece> joined(std::span<const Piece> pieces);

/// These add the layers of a piece to those of a report: named after its iterations, and charged
/// with its share of the work.
void appendLayers(std::vector<Layer>& report, std::span<const Layer> layers, const Piece& piece);
void appendCharges(std::vector<Charge>& report, std::span<const Charge> charges,
                   const Piece& piece);

/// Sums up the memory of consecutive pieces.
class PieceTally {
public:
  explicit PieceTally(const MemoryUse& use) : tally_(use) {}

  void add(const Piece& piece);
  /// With `layers`, it names the peak's.
  [[nodiscard]] Memory memory(std::span<const Layer> layers = {}) const;
  /// The bytes by which they do not fit.
  [[nodiscard]] Count overflow() const;

private:
  MemoryUse::Tally tally_;
  const Operation* loop_ = nullptr;
  /// The weights and the cache of that loop's iterations, and of all iterations that lie elsewhere.
  std::pair<Count, Count> ofLoop_;
  std::pair<Count, Count> elsewhere_;
};

} // namespace vcost::model
