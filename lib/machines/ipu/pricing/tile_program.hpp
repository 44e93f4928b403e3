#pragma once

#include "machines/machine.hpp"

namespace vcost::model {

/// Spreads the work of one node, other than its products, evenly over the tiles of an IPU.
class TileProgram {
public:
  TileProgram(const Registry& registry, const Target& target)
      : registry_(&registry), target_(&target), ipu_(&target.ipu()) {}

  void add(const work::Map& map);
  void add(const work::Cast& cast);
  void add(const work::Reduce& reduce);
  void add(const work::Pool& pool);
  void add(const work::Gather& gather);
  void add(const work::Move& move);
  void add(const work::Vertex& vertex);

  void chargeTo(StepPrice& price) const;

private:
  using Phase = std::uint64_t planner::Phases::*;

  /// How many items each of how many tiles has.
  struct Share {
    Count each;
    Count tiles;
  };

  [[nodiscard]] Share spread(Count items, Count grain = 1) const;
  /// "`stem``type`>", or that with the nearest type for which there is such a vertex.
  [[nodiscard]] std::string typed(const std::string& stem, Type type) const;
  void reduceRows(const work::Reduce& reduce, Share rows);
  void exchange(Count tiles, Count bytesEach);
  void compute(const work::Vertex& vertex, Count copies = 1,
               Phase phase = &planner::Phases::compute);

  const Registry* registry_;
  const Target* target_;
  const IpuTarget* ipu_;
  graph::Program program_;
  std::vector<Phase> phases_; ///< One for each step.
  std::vector<std::string> parts_;
  Count tempBytes_;
  Count tiles_;
  /// Whether a reduction has already brought each row together.
  bool hasRowsInPlace_ = false;
};

} // namespace vcost::model
