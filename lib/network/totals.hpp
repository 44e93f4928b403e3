#pragma once

#include "network/pricing.hpp"

namespace vcost::model {

/// A priced network, and how often it runs.
using Runs = std::pair<const Priced*, Count>;

/// Sets what a cost says of the whole, but for its time and its memory: the peaks, the traffic, the
/// devices and the warnings. These name the `layers`, which are those of each network.
void addTotals(NetworkCost& cost, std::span<const Runs> runs, std::span<const Layer> layers,
               const Setting& setting, const Machine::Limits& limits);

} // namespace vcost::model
