#pragma once

#include "vcost/family.hpp"

namespace vcost::gpu {

[[nodiscard]] Family attentionFamily();
[[nodiscard]] Family collectiveFamily();
[[nodiscard]] Family convFamily();
[[nodiscard]] Family mapFamily();
[[nodiscard]] Family matmulFamily();
[[nodiscard]] Family rowsFamily();

} // namespace vcost::gpu
