#pragma once

// Each pass rewrites a work graph into one that computes the same.

#include "work/graph.hpp"

namespace vcost::model::passes {

/// Works a scale and a shift of each channel into the weights of the convolution before them, which
/// is left with a bias.
void foldChannelAffines(WorkGraph& graph);

} // namespace vcost::model::passes
