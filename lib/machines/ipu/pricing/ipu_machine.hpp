#pragma once

#include "machines/machine.hpp"

namespace vcost::model {

/// Plans the products, and spreads all other work over the tiles.
[[nodiscard]] std::unique_ptr<Machine> ipuMachine(const Registry& registry, const Target& target);

} // namespace vcost::model
