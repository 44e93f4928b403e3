#pragma once

#include "vcost/family.hpp"

namespace vcost::systolic {

[[nodiscard]] Family matmulFamily();

} // namespace vcost::systolic
