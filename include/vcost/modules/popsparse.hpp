#pragma once

#include "vcost/registry.hpp"

namespace vcost::popsparse {

/// Adds PopLibs' vertices for sparse matrices. Link `vcost::popsparse`.
void addEstimators(Registry& registry);

} // namespace vcost::popsparse
