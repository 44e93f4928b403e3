#pragma once

#include "machines/kernels/kernel.hpp"

namespace vcost::model {

/// The type in which a machine multiplies `wanted`: that one if it can, else the nearest.
[[nodiscard]] ProductType productTypeFor(Element wanted, const Target& target,
                                         KernelPricer& pricer);

/// The price of a matmul by xla::Dot, if the user has given that measurements of the card or an
/// estimator of their own, or if the registry has nothing else for the card.
[[nodiscard]] std::optional<StepPrice> priceByXla(const planner::Matmul& matmul,
                                                  const Kernel& kernel, const Target& target,
                                                  KernelPricer& pricer);

} // namespace vcost::model
