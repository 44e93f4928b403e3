#pragma once

#include "vcost/registry.hpp"

namespace vcost::systolic {

/// Adds the kind of machine `systolic`, the target of that name, and `systolic::Matmul`.
void addEstimators(Registry& registry);

} // namespace vcost::systolic
