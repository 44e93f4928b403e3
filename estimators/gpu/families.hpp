#pragma once

#include "vcost/family.hpp"

namespace vcost::gpu {

[[nodiscard]] Family attentionFamily();
[[nodiscard]] Family causalConvFamily();
[[nodiscard]] Family collectiveFamily();
[[nodiscard]] Family convFamily();
[[nodiscard]] Family expertsFamily();
[[nodiscard]] Family latentAttentionFamily();
[[nodiscard]] Family mapFamily();
[[nodiscard]] Family matmulFamily();
[[nodiscard]] Family rowsFamily();
[[nodiscard]] Family stateSpaceFamily();

} // namespace vcost::gpu
