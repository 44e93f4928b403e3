#pragma once

#include "network/micro_batch.hpp"

namespace vcost::model {

/// `interleave` takes the place of that of the options. It leaves the rates of samples and tokens
/// at zero.
[[nodiscard]] NetworkCost costStep(const MicroBatch& microBatch, Count interleave);

} // namespace vcost::model
