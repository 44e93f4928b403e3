#pragma once

// What the sparse matmuls share. Their vertices find their work in meta-information that is written
// at run time, so PopLibs' estimators give them no cycles. Its planner has formulas in terms of
// sizes, and those answer a query that gives the sizes.

#include "common/loops.hpp"
#include "vcost/family.hpp"

#include <cstdint>

namespace vcost::popsparse {

/// A tile's share of a product, with the non-zeros spread evenly over the rows. A non-zero is a
/// square block of elements, and a row is a row of such blocks.
struct Product {
  Type input;
  Type partials;
  Count blockSize;
  Count rows;
  Count nonZerosPerRow;
  Count columns; ///< Of the dense operand.

  [[nodiscard]] constexpr bool isFloat() const { return input == Type::Float; }
  /// Elements in 64 bits. The kernels are written for that width.
  [[nodiscard]] constexpr Count lanes() const { return isFloat() ? 2 : 4; }
  /// Supervisor cycles that put one block into the conv units, 64 bits at a time.
  [[nodiscard]] constexpr Count blockLoadCycles() const { return blockSize * blockSize / lanes(); }
};

/// The one for float input, for half input with float partials, or for half throughout.
template <typename Costs>
[[nodiscard]] constexpr Costs ofPrecision(const Product& product, const Costs& inFloat,
                                          const Costs& mixed, const Costs& inHalf) {
  if (product.isFloat()) {
    return inFloat;
  }
  return product.partials == Type::Float ? mixed : inHalf;
}

/// A walk over rows, and over the non-zeros of each.
struct SparseWalk {
  Count setup{};
  Count perRow{};
  Count perNonZero{};

  [[nodiscard]] constexpr Count cycles(Count rows, Count nonZeros) const {
    return setup + perRow * rows + perNonZero * nonZeros;
  }
  [[nodiscard]] constexpr Count cycles(const Product& product) const {
    return cycles(product.rows, product.rows * product.nonZerosPerRow);
  }
  /// Adds a further loop over the non-zeros of each row, if it `isNeeded`.
  constexpr void addPass(bool isNeeded, Count entry, Count eachNonZero) {
    perRow += ipu::when(isNeeded, entry);
    perNonZero += ipu::when(isNeeded, eachNonZero);
  }
};

/// Tile cycles of the supervisor, and issue slots of the busiest worker.
struct ProductCycles {
  Count supervisor;
  Count worker;
};

using ProductFormula = ProductCycles (*)(const Vertex&, const IpuTarget&, const Product&);

enum class ProductKind : std::uint8_t {
  Dynamic,  ///< Searches buckets for its part of a pattern that may change between runs.
  Gradient, ///< Multiplies two dense operands, only where the pattern has a non-zero.
  Static,   ///< Its pattern is fixed when the program is compiled.
};

inline constexpr const char* kFloat16Slip =
    "In float, a block of 16 is charged the loop of the half kernel.";

/// These complete the declaration of a matmul whose non-zeros are single elements, or blocks.
[[nodiscard]] Family elementProduct(Family family, ProductKind kind, ProductFormula formula);
[[nodiscard]] Family blockProduct(Family family, ProductKind kind, ProductFormula formula);

} // namespace vcost::popsparse
