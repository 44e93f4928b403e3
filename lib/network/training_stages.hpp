#pragma once

#include "network/micro_batch.hpp"
#include "network/stages.hpp"

namespace vcost::model {

/// How the layers of a micro-batch lie on the stages, and what follows from that whatever the
/// interleave.
struct TrainingStages {
  /// Throws BadInput if there are more stages than layers.
  explicit TrainingStages(const MicroBatch& micro);

  /// The layers that the stages share out.
  Count stackedLayers;
  StagePieces pieces;
  std::vector<StageMemory> memories;
  /// Of the gradients that two stages add up, since they hold the same weights.
  Count tiedBytes;
  bool trainsMostWeights = true;

  /// The optimiser's update, on the stage with the most weights. Its layers follow all others, and
  /// have no time yet.
  std::vector<Layer> layersOfUpdate;
  Timeline update;
  Count trafficOfUpdate;

private:
  void choosePieces(const MicroBatch& micro);
  void priceUpdate(const MicroBatch& micro, Count parameters);
};

} // namespace vcost::model
