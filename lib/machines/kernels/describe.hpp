#pragma once

// The kernels that steps stand for.

#include "machines/kernels/kernel.hpp"

#include <span>

namespace vcost::model {

/// How a product's operands and result are held, and what else its kernel reads and writes.
struct ProductTraffic {
  unsigned inputBits = 0;
  unsigned weightBits = 0;
  unsigned outputBits = 0;
  Extra extra{};
  bool hasStoredWeights = false;
  bool isTransposed = false;
};

[[nodiscard]] Kernel matmulKernel(const planner::Matmul& matmul, Element element,
                                  const ProductTraffic& traffic);
[[nodiscard]] Kernel convKernel(const work::Product& product, Element element,
                                const ProductTraffic& traffic);
[[nodiscard]] Kernel attentionKernel(const work::Attention& attention, Element element,
                                     unsigned cacheBits, bool writesCache, Extra extra);

/// Steps without a product, as one kernel. Its `bytes` are those of the largest step.
struct Streaming {
  Kernel kernel{};
  Count flops = 0;
};

/// `element` is the type of what the kernel reads most of.
[[nodiscard]] Streaming streamingKernel(std::span<const work::Step* const> steps, Element element);

/// Of such steps.
[[nodiscard]] Extra arithmeticOf(std::span<const work::Step* const> steps);
/// The share of the pairs of a query and a key that no mask hides.
[[nodiscard]] double shareSeen(const work::Attention& attention);

} // namespace vcost::model
