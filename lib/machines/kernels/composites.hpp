#pragma once

// Layers that a machine may run as one vertex. One that has none runs their steps.

#include "machines/kernels/kernel.hpp"

namespace vcost::model {

/// The type in which the task would multiply, if it is such a layer.
[[nodiscard]] std::optional<Element> compositeType(const Task& task);
/// Experts, latent attention, a state-space layer or its convolution, in the machine's type.
[[nodiscard]] std::optional<Kernel> compositeKernel(const Tasks& tasks, const Task& task,
                                                    Element element);

} // namespace vcost::model
