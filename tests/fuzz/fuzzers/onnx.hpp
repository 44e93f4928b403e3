#pragma once

#include "fuzz/fuzzers/fuzzer.hpp"

namespace vcost::fuzz {

/// A small network for each kind of shape rule, and ones with functions and branches.
[[nodiscard]] Texts onnxSeeds();

/// Changes numbers, lists, types, operators and edges, and joins networks.
[[nodiscard]] Mutator onnxMutator(const Texts& seeds);

} // namespace vcost::fuzz
