#pragma once

#include "vcost/kind.hpp"
#include "vcost/target.hpp"

namespace vcost {

/// The peak rates that `base` states, as they would be with the clock and the SMs of `changed`.
/// Empty if those leave the rates as they are.
[[nodiscard]] Settings ratesFollowing(const Target& base, const Target& changed);
/// The same for a target that is yet to be made, from its checked settings.
[[nodiscard]] Settings ratesFollowing(const Target& base, const MachineKind& kind,
                                      const Settings& changed);

} // namespace vcost
