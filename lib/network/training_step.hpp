#pragma once

#include "network/training_stages.hpp"

namespace vcost::model {

/// `interleave` takes the place of that of the options. It leaves the rates of samples and tokens
/// at zero.
[[nodiscard]] NetworkCost costStep(const MicroBatch& microBatch, const TrainingStages& stages,
                                   Count interleave);

} // namespace vcost::model
