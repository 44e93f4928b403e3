#pragma once

// Well-known networks, without their weights, for the manual, the tests and the benchmarks.

#include "builder.hpp"

namespace vcost::networks {

/// Version 1.5, on "N" images of 224 by 224.
[[nodiscard]] Model resnet50();

/// BERT-base's encoder as PyTorch exports it, on "batch" sequences of up to 512 "tokens".
[[nodiscard]] Model bertBase(int layers = 12);

/// A block on "tokens" rows of 512, with an operator that only examples/plugin knows.
[[nodiscard]] Model gatedBlock();

} // namespace vcost::networks
