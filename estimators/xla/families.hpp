#pragma once

#include "vcost/modules/xla.hpp"
#include "vcost/registry.hpp"

namespace vcost::xla {

void addCollectives(Registry& registry, const Profiles& profiles);
void addDots(Registry& registry, const Profiles& profiles);
void addKernels(Registry& registry, const Profiles& profiles);

} // namespace vcost::xla
