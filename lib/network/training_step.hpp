#pragma once

#include "network/compiled.hpp"

namespace vcost::model {

/// The network is one micro-batch of one replica. It leaves the rates of samples and tokens at
/// zero.
[[nodiscard]] NetworkCost costStep(const Network& network, const Setting& setting,
                                   TrainedAs trained);

} // namespace vcost::model
