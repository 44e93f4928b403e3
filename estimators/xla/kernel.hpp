#pragma once

#include "vcost/modules/xla.hpp"
#include "vcost/registry.hpp"

namespace vcost::xla {

/// `xla::Op`, `xla::Elementwise` and `xla::Kernel`.
void addKernels(Registry& registry, const Profiles& profiles);

} // namespace vcost::xla
