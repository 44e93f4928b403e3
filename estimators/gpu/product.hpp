#pragma once

// A matrix product as the libraries run it: each SM computes tiles of the result, wave after wave.

#include "gpu/kernel.hpp"
#include "vcost/field_spec.hpp"

#include <array>
#include <span>

namespace vcost::gpu {

/// The capability of the first cards that copy operands straight into an SM's shared memory.
inline constexpr int kAmpere = 80;
/// The least k that is worth an SM of its own.
inline constexpr double kLeastSplit = 128;
/// Matrix units are fed in pieces of this size, which must be aligned.
inline constexpr unsigned kLoadBytes = 16;

/// `batch` times [m,k] x [k,n].
struct Product {
  double batch;
  double m;
  double n;
  double k;
};

struct ProductNumbers {
  double launchMicroseconds = 2.2;
  double rate = 0.85;             ///< Share of the peak, while a tile is well fed.
  double throttling = 0.1;        ///< What a long kernel loses to the power limit.
  double feedBytesPerCycle = 40;  ///< Operands that reach one SM.
  double storeBytesPerCycle = 16; ///< Results that leave it.
  double tileCycles = 100;        ///< To start and to end a tile.
  double stepCycles = 4;          ///< Latency for each element of k, however small the tile.
  double lastWave = 0.5;          ///< How much of a wave's idle part is waited for.
  double splits = 8;              ///< Most SMs that share the k of one tile.
  double joinMicroseconds = 2;    ///< To add up their partial results.
  double bandwidth = 0.88;
  double l2Share = 0.2;
  double overlap = 2.5; ///< The sharpness with which memory hides behind arithmetic.
  double quantiseMicroseconds = 2;
  double quantiseBandwidth = 0.6;
  double wideningCycles = 0.02; ///< Of an SM, for each narrow weight of a tile,
  double vectorCycles = 0.04;   ///< and in a kernel for a few rows.

  [[nodiscard]] MemoryUse memory() const { return {bandwidth, l2Share}; }
  /// In cycles of one SM.
  [[nodiscard]] double cyclesPerMac(const Card& card, const Units& units) const;
  /// What each further share of k adds to joining the partial results.
  [[nodiscard]] double cyclesPerSplit(const Card& card, const Product& product) const;
  /// The SMs' busy time, with what the power limit takes.
  [[nodiscard]] double throttled(double seconds) const;
};

/// The Likeness of f32 work: FPUs take so much power that a small card says little of a large one.
[[nodiscard]] bool drawAlike(const Target& a, const Target& b);

/// How a product's operands are stored. Widths are in bytes.
struct Operands {
  /// Reads the fields of `operandFields`, and tells `kernel` of those that no timing covers.
  Operands(const Vertex& v, Element type, Kernel& kernel);

  /// The pass that narrows `elements` of the input before the product, if there is one.
  [[nodiscard]] Time quantising(const Card& card, const ProductNumbers& numbers,
                                double elements) const;
  /// All that the product itself reads and writes, given how many elements each operand has.
  [[nodiscard]] double bytes(double inputs, double weights, double outputs) const {
    return inputs * input + weights * weight + outputs * output + extraBytes;
  }
  [[nodiscard]] double coldBytes(double weights) const {
    return areWeightsCold ? weights * weight : 0;
  }

  /// The SMs' busy time, given that of the product alone.
  [[nodiscard]] double withFused(double busy) const {
    // Matrix units work on one tile while the FPUs finish another.
    return units.areFpus ? busy + fused : std::sqrt(busy * busy + fused * fused);
  }

  Units units; ///< Slowed down if they must widen the weights to another type.
  double peakFlopsPerSecond;
  double input; ///< As the product reads it, so after any quantising.
  double weight;
  double output;
  double unquantised = 0; ///< The input's width before that pass; zero if there is none.
  double extraBytes;
  double fused; ///< Seconds of element-wise work.
  bool areWeightsCold;
  bool isWidened =
      false; ///< Whether narrow weights are widened to 16 bits, by kernels of their own.
};

[[nodiscard]] const Tuning<ProductNumbers>& productTuning(const Target& target, Element type,
                                                          const Operands& operands);

[[nodiscard]] FieldSpecs withOperandFields(FieldSpecs fields);

/// The wide side of a tile lies along the longer side of the result.
struct TileShape {
  double narrow;
  double wide;
};
inline constexpr auto kTileShapes =
    std::to_array<TileShape>({{16, 64}, {32, 64}, {64, 64}, {64, 128}, {128, 128}, {128, 256}});

/// The quickest way to share a product among the SMs.
struct Tiling {
  double rows = 0;
  double columns = 0;
  double splits = 1;
  double waves = 0;
  double seconds = 0; ///< For which the SMs are busy, if memory keeps up.

  [[gnu::cold]] void explain(Explanation& explanation) const;
};

[[nodiscard]] Tiling bestTiling(const Card& card, const ProductNumbers& numbers,
                                const Operands& operands, const Product& product,
                                std::span<const TileShape> shapes = kTileShapes);

} // namespace vcost::gpu
