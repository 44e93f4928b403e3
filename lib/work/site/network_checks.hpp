#pragma once

#include "vcost/network.hpp"

namespace vcost::model {

/// Throws BadInput if the network has no such tensor.
[[nodiscard]] const Tensor& tensorOf(const Network& network, TensorId id);

/// Throws BadInput unless each id names a tensor, and each tensor is made at most once, before it
/// is read. That holds for a network from a file, but need not for one that a program has built.
void checkIds(const Network& network);

} // namespace vcost::model
