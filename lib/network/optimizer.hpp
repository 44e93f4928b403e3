#pragma once

#include "vcost/model.hpp"

namespace vcost::model {

/// The update of so many weights, as one layer. Narrow weights have masters in f32.
[[nodiscard]] Network optimizerGraph(Training::Optimizer optimizer, Count parameters,
                                     Element weights, Element gradients);

} // namespace vcost::model
