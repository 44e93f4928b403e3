#pragma once

// The kernels that operations stand for.

#include "machines/kernels/kernel.hpp"

#include <span>

namespace vcost::model {

/// How a product's operands and result are held, and what else its kernel reads and writes.
struct ProductTraffic {
  unsigned inputBits = 0;
  unsigned weightBits = 0;
  unsigned outputBits = 0;
  Count extraBytes = 0;
  bool hasStoredWeights = false;
};

[[nodiscard]] Kernel matmulKernel(const planner::Matmul& matmul, Element element,
                                  const ProductTraffic& traffic);
[[nodiscard]] Kernel convKernel(const work::Product& product, Element element,
                                const ProductTraffic& traffic);
[[nodiscard]] Kernel attentionKernel(const work::Attention& attention, Element element,
                                     Element cache, bool writesCache);

/// Operations without a product, as one kernel. Its `bytes` are those of the largest operation.
struct Streaming {
  Kernel kernel;
  /// The vertex that stands for it where the kind lacks that of its own operation.
  std::string plainVertex;
  Count flops = 0;
};

/// `element` is the type of what the kernel reads most of.
[[nodiscard]] Streaming streamingKernel(std::span<const work::Step* const> operations,
                                        Element element);

} // namespace vcost::model
