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

/// A routine that takes each piece of B in turn, and strides through the blocks with it.
struct StridedLoop {
  Count entry = 0; ///< With the tests that choose the routine.
  Count perPiece = 0;
  Count perBlock = 0; ///< For each piece.

  [[nodiscard]] constexpr Count cycles(Count pieces, Count blocks) const {
    return entry + pieces * (perPiece + perBlock * blocks);
  }
};

/// One half at a time, where the length rules out aligned vectors.
[[nodiscard]] constexpr StridedLoop singleHalves(Count entry) {
  return {.entry = entry, .perPiece = 5, .perBlock = 9};
}

/// The test and the return of a routine that is given no block.
inline constexpr Count kNoBlocks = 2;

[[nodiscard]] constexpr Count addOrMultiplyFloats(Blocks blocks) {
  constexpr StridedLoop kSingles{.entry = 7, .perPiece = 8, .perBlock = 2};
  return blocks.count == 0 ? kNoBlocks : kSingles.cycles(blocks.length, blocks.count);
}

[[nodiscard]] constexpr Count addHalves(Blocks blocks, Count vectorWidth) {
  constexpr Count kNothingToAdd = 1;
  constexpr Count kLongestStride = 2048;
  constexpr StridedLoop kBeyondStride = singleHalves(9);
  constexpr StridedLoop kSinglesInOneBlock = singleHalves(13);
  constexpr StridedLoop kSingles = singleHalves(15);
  constexpr StridedLoop kFours{.entry = 15, .perPiece = 11, .perBlock = 1};
  constexpr StridedLoop kEightsInOneBlock{.entry = 11, .perPiece = 7};
  constexpr StridedLoop kEights{.entry = 12, .perPiece = 13, .perBlock = 2};

  const auto [length, count] = blocks;
  if (count == 0) {
    return kNothingToAdd;
  }
  if (length > kLongestStride) {
    return kBeyondStride.cycles(length, count);
  }
  if (length % 8 == 0) {
    // The accumulators' pipeline holds two vectors.
    const Count eights = pieces(length, 2 * vectorWidth, 8);
    return count == 1 ? kEightsInOneBlock.cycles(eights, count) : kEights.cycles(eights, count);
  }
  if (count == 1) {
    return kSinglesInOneBlock.cycles(length, count);
  }
  return length % 4 == 0 ? kFours.cycles(pieces(length, vectorWidth, 4), count)
                         : kSingles.cycles(length, count);
}

[[nodiscard]] constexpr Count multiplyHalves(Blocks blocks, Count vectorWidth, bool inPlace) {
  constexpr Count kLongestStride = 2044;
  constexpr StridedLoop kSingles = singleHalves(8);
  constexpr StridedLoop kInPlace{.entry = 9, .perPiece = 7, .perBlock = 2};
  constexpr StridedLoop kBeyondStride{.entry = 11, .perPiece = 7, .perBlock = 2};
  constexpr StridedLoop kOneBlock{.entry = 13, .perPiece = 7, .perBlock = 2};
  // With two blocks or more, a load and a store share a cycle.
  constexpr StridedLoop kPipelined{.entry = 13, .perPiece = 9, .perBlock = 1};

  const auto [length, count] = blocks;
  if (length % 4 != 0) {
    return kSingles.cycles(length, count);
  }
  const Count fours = pieces(length, vectorWidth, 4);
  if (inPlace) {
    return kInPlace.cycles(fours, count);
  }
  if (length > kLongestStride) {
    return kBeyondStride.cycles(fours, count);
  }
  return count < 2 ? kOneBlock.cycles(fours, count) : kPipelined.cycles(fours, count);
}

// A division takes one cycle or three, depending on its operands. These figures assume three.

[[nodiscard]] constexpr Count divideFloats(Blocks blocks) {
  constexpr StridedLoop kSingles{.entry = 9, .perPiece = 5, .perBlock = 4};
  constexpr StridedLoop kPairs{.entry = 10, .perPiece = 5, .perBlock = 6};

  const auto [length, count] = blocks;
  if (count == 0) {
    return kNoBlocks;
  }
  return length % 2 == 1 ? kSingles.cycles(length, count) : kPairs.cycles(length / 2, count);
}

/// Blocks of an odd length are taken one by one, and every second starts in the middle of a word.
[[nodiscard]] constexpr Count divideOddHalves(Blocks blocks) {
  constexpr Count kEntry = 10;
  constexpr Count kAlignedBlock = 3;
  constexpr Count kAlignedPair = 9;
  constexpr Count kMisalignedBlock = 14;
  constexpr Count kMisalignedPair = 10;
  constexpr Count kLastElement = 8;

  const Count pairs = blocks.length / 2;
  return kEntry + ceilDiv(blocks.count, 2) * (kAlignedBlock + kAlignedPair * pairs) +
         blocks.count / 2 * (kMisalignedBlock + kMisalignedPair * pairs) +
         when(blocks.count % 2 == 1, kLastElement);
}

[[nodiscard]] constexpr Count divideHalves(Blocks blocks) {
  constexpr Count kOneElement = 24;
  constexpr StridedLoop kByScalar{.entry = 20, .perBlock = 8}; // Two blocks at a time.
  constexpr StridedLoop kPairs{.entry = 14, .perPiece = 5, .perBlock = 8};

  const auto [length, count] = blocks;
  if (count == 0) {
    return kNoBlocks;
  }
  if (length == 1) {
    return count == 1 ? kOneElement : kByScalar.cycles(1, ceilDiv(count, 2));
  }
  return length % 2 == 0 ? kPairs.cycles(length / 2, count) : divideOddHalves(blocks);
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
