#pragma once

#include "vcost/target.hpp"

namespace vcost {

/// The peak rates that `base` states, as they would be with the clock and the SMs of `changed`.
/// Empty if those leave the rates as they are.
[[nodiscard]] Settings ratesFollowing(const Target& base, const Target& changed);

} // namespace vcost
