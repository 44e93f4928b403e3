#pragma once

#include "machines/ipu/pricing/launches.hpp"

namespace vcost::model {

/// The channels that are contiguous in the result of a product, a pooling or a broadcast.
inline constexpr Count kChannelGroup = 16;

/// The steps of work other than products, each spread evenly over some tiles of an IPU.
class TileProgram {
public:
  /// `each` items on each of `tiles` tiles.
  struct Share {
    Count each;
    Count tiles;
  };

  TileProgram(const Registry& registry, const Target& target)
      : registry_(&registry), target_(&target) {}

  [[nodiscard]] const IpuTarget& ipu() const { return target_->ipu(); }
  [[nodiscard]] Share spread(Count items, Count grain = 1) const;
  [[nodiscard]] bool has(const std::string& vertex) const { return registry_->contains(vertex); }
  /// "`stem``type`>", or that with the nearest type for which there is such a vertex.
  [[nodiscard]] std::string typed(const std::string& stem, Type type) const;

  /// An exchange into a temporary buffer.
  void exchange(Count tiles, Count bytesEach);
  /// An exchange straight into the result.
  void deliver(Count tiles, Count bytesEach);
  void copy(Count tiles, Count bytesEach, graph::CopyPattern pattern);
  void compute(const work::Vertex& vertex, Count copies = 1,
               planner::Phase phase = &planner::Phases::compute);
  void needs(Count tempBytes) { tempBytes_ = max(tempBytes_, tempBytes); }

  /// Charges what has been added since the last time.
  void chargeTo(Price& price, const CostOptions& options);

private:
  void add(graph::Step step, planner::Phase phase, std::string name, Count tiles);

  const Registry* registry_;
  const Target* target_;
  graph::Program program_;
  std::vector<planner::Phase> phases_; ///< One for each step, as are the names.
  std::vector<std::string> names_;
  Count tempBytes_;
  Count tiles_;
};

[[nodiscard]] inline bool hasQuarters(const IpuTarget& ipu) {
  return ipu.macsPerTileCycle(Type::Quarter, Type::Half) != 0;
}

/// Vertices without a 64-bit form handle such an element as two words.
[[nodiscard]] inline Count wordsIn(Type type) { return ceilDiv(sizeOf(type), 4); }

// How each kind of operation is laid out over the tiles.
void spread(const work::Map& map, TileProgram& program);
void spread(const work::Cast& cast, TileProgram& program);
void spread(const work::Move& move, TileProgram& program);
void spread(const work::Pool& pool, TileProgram& program);
void spread(const work::Reduce& reduce, TileProgram& program);
/// If the rows are `isGrouped`, they lie in groups of channels; otherwise each is contiguous.
void spread(const work::Rows& rows, bool isGrouped, TileProgram& program);
void spread(const work::Gather& gather, TileProgram& program);
inline void spread(const work::Vertex& vertex, TileProgram& program) { program.compute(vertex); }

} // namespace vcost::model
