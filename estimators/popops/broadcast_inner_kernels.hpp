#pragma once

// The routines that combine a vector B with consecutive blocks of data, each as long as B. Most
// hold a piece of B in registers and stride through the blocks.

#include "common/loops.hpp"
#include "popops/binary_op.hpp"

#include <bit>

namespace vcost::popops {

struct Blocks {
  Count length;
  Count count;

  [[nodiscard]] constexpr Count elements() const { return length * count; }
};

namespace inner {

using ipu::when;

/// Pieces that cover `length`: the widest while they fit, then ever narrower ones, each a power of
/// two times the narrowest.
[[nodiscard]] constexpr Count pieces(Count length, Count widest, Count narrowest) {
  return length / widest + std::popcount((length % widest / narrowest).value());
}

/// One half at a time, where the length rules out aligned vectors.
[[nodiscard]] constexpr Count singleHalves(Blocks blocks) {
  return blocks.length * (5 + 9 * blocks.count);
}

[[nodiscard]] constexpr Count addOrMultiplyFloats(Blocks blocks) {
  return blocks.count == 0 ? 2 : 7 + blocks.length * (8 + 2 * blocks.count);
}

[[nodiscard]] constexpr Count addHalves(Blocks blocks, Count vectorWidth) {
  constexpr Count kLongestStride = 2048;
  const auto [length, count] = blocks;
  if (count == 0) {
    return 1;
  }
  if (length > kLongestStride) {
    return 9 + singleHalves(blocks);
  }
  if (length % 8 == 0) {
    // The accumulators' pipeline holds two vectors.
    const Count passes = pieces(length, 2 * vectorWidth, 8);
    return count == 1 ? 11 + 7 * passes : 12 + passes * (13 + 2 * count);
  }
  if (count == 1) {
    return 13 + singleHalves(blocks);
  }
  return 15 +
         (length % 4 == 0 ? pieces(length, vectorWidth, 4) * (11 + count) : singleHalves(blocks));
}

[[nodiscard]] constexpr Count multiplyHalves(Blocks blocks, Count vectorWidth, bool inPlace) {
  constexpr Count kLongestStride = 2044;
  const auto [length, count] = blocks;
  if (length % 4 != 0) {
    return 8 + singleHalves(blocks);
  }
  const Count passes = pieces(length, vectorWidth, 4);
  const auto loadThenStore = [&] { return passes * (7 + 2 * blocks.count); };
  if (inPlace) {
    return 9 + loadThenStore();
  }
  if (length > kLongestStride) {
    return 11 + loadThenStore();
  }
  // With two blocks or more, a load and a store share a cycle.
  return 13 + (count < 2 ? loadThenStore() : passes * (9 + count));
}

// A division takes one cycle or three, depending on its operands. These figures assume three.

[[nodiscard]] constexpr Count divideFloats(Blocks blocks) {
  const auto [length, count] = blocks;
  if (count == 0) {
    return 2;
  }
  return length % 2 == 1 ? 9 + length * (5 + 4 * count) : 10 + length / 2 * (5 + 6 * count);
}

[[nodiscard]] constexpr Count divideHalves(Blocks blocks) {
  const auto [length, count] = blocks;
  if (count == 0) {
    return 2;
  }
  if (length == 1) {
    return count == 1 ? 24 : 20 + 8 * ceilDiv(count, 2);
  }
  const Count pairs = length / 2;
  if (length % 2 == 0) {
    return 14 + pairs * (5 + 8 * count);
  }
  // Every second block of an odd length starts in the middle of a word.
  const Count aligned = 3 + 9 * pairs;
  const Count misaligned = 14 + 10 * pairs;
  return 10 + ceilDiv(count, 2) * aligned + count / 2 * misaligned + when(count % 2 == 1, 8);
}

} // namespace inner

/// One of the routines, on a given target.
struct InnerKernel {
  BinaryOp op;
  Type type;
  bool inPlace;
  Count vectorWidth;

  [[nodiscard]] constexpr Count cycles(Blocks blocks) const {
    if (op == BinaryOp::Divide) {
      return type == Type::Half ? inner::divideHalves(blocks) : inner::divideFloats(blocks);
    }
    if (type == Type::Float) {
      return inner::addOrMultiplyFloats(blocks);
    }
    return op == BinaryOp::Multiply ? inner::multiplyHalves(blocks, vectorWidth, inPlace)
                                    : inner::addHalves(blocks, vectorWidth);
  }
};

} // namespace vcost::popops
