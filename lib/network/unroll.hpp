#pragma once

#include "vcost/network.hpp"

namespace vcost::model {

/// With each iteration written out, in those loops whose iterations have weights or states of their
/// own: the stages of a pipeline can share them. Nothing if there is no such loop.
[[nodiscard]] std::optional<Network> unrolled(const Network& network);

} // namespace vcost::model
