#pragma once

// A matrix product as the libraries run it: each SM computes tiles of the result, wave after wave.

#include "gpu/map.hpp"
#include "vcost/field_spec.hpp"

#include <algorithm>

namespace vcost::gpu {

/// The capability of the first cards that copy operands straight into an SM's shared memory.
inline constexpr int kAmpere = 80;
/// The least k that is worth an SM of its own.
inline constexpr double kLeastSplit = 128;
/// Matrix units are fed in pieces of this size, which must be aligned.
inline constexpr unsigned kLoadBytes = 16;

/// `batch` times [m,k] x [k,n].
template <typename Real> struct Product {
  Real batch;
  Real m;
  Real n;
  Real k;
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
  [[nodiscard]] double cyclesPerMac(const Card& card, const Units& units) const {
    return 2 * card.sms * card.clockHz / (units.flopsPerSecond * rate);
  }
  /// What each further share of k adds to joining the partial results.
  template <typename Real>
  [[nodiscard]] Real cyclesPerSplit(const Card& card, const Product<Real>& product) const {
    constexpr double kPartialBytes = 8; // An f32, written and read again.
    return product.batch * product.m * product.n *
           (kPartialBytes / (card.sms * storeBytesPerCycle));
  }
  /// The SMs' busy time, with what the power limit takes.
  template <typename Real> [[nodiscard]] Real throttled(const Real& seconds) const {
    // A kernel of this length has lost half of what `throttling` takes in the end.
    constexpr double kThrottlingSeconds = 500 * kMicrosecond;
    return seconds * (1 + throttling * seconds / (seconds + kThrottlingSeconds));
  }
};

/// The Likeness of f32 work: FPUs take so much power that a small card says little of a large one.
[[nodiscard]] bool drawAlike(const Target& a, const Target& b);

/// How a product's operands are stored. Widths are in bytes.
struct Operands {
  /// Reads the fields of `withOperandFields`, and tells `kernel` of those that no timing covers.
  template <typename Real> Operands(Vertices<Real>& v, Element type, Kernel<Real>& kernel);

  /// The pass that narrows `elements` of the input before the product, if there is one.
  template <typename Real>
  [[nodiscard]] Time<Real> quantising(const Card& card, const ProductNumbers& numbers,
                                      const Real& elements) const {
    if (unquantised == 0) {
      return {};
    }
    return {.launch = numbers.quantiseMicroseconds * kMicrosecond,
            .memory = elements * (unquantised + input) /
                      (numbers.quantiseBandwidth * card.bytesPerSecond)};
  }
  /// What the product itself reads and writes, given how many elements each operand has.
  template <typename Real>
  [[nodiscard]] Real bytes(const Real& inputs, const Real& weights, const Real& outputs) const {
    return inputs * input + weights * weight + outputs * output;
  }
  template <typename Real> [[nodiscard]] Real coldBytes(const Real& weights) const {
    return weights * (areWeightsCold ? weight : 0);
  }

  Units units; ///< Slowed down if they must widen the weights to another type.
  double peakFlopsPerSecond;
  double input; ///< As the product reads it, so after any quantising.
  double weight;
  double output;
  double unquantised = 0; ///< The input's width before that pass; zero if there is none.
  bool areWeightsCold;
  /// Whether narrow weights are widened to 16 bits, by kernels of their own.
  bool isWidened = false;
};

template <typename Real>
Operands::Operands(Vertices<Real>& v, Element type, Kernel<Real>& kernel)
    : units(kernel.card().unitsFor(type)), peakFlopsPerSecond(units.flopsPerSecond),
      areWeightsCold(v.boolean("coldWeights")) {
  // The share of its rate that is left to a kernel that widens each weight as it goes.
  constexpr double kRateWhileWidening = 0.8;
  // A block of 16 four-bit floats shares a scale of one byte.
  constexpr double kF4ScaleBytes = 1.0 / 16;
  const double bits = bitsOf(type);
  const double usualBits = isFloating(type) ? std::max(bits, 16.0) : bits;
  const double scale = type == Element::F4 ? kF4ScaleBytes : 0;
  const double inputBits = settingOr(v, "inputBits", usualBits);
  const double weightBits = settingOr(v, "weightBits", bits);
  const bool isQuantised = bits < 16 && inputBits > bits;
  unquantised = isQuantised ? inputBits / 8 : 0;
  input = (isQuantised ? bits : inputBits) / 8 + scale;
  weight = weightBits / 8 + scale;
  output = settingOr(v, "outputBits", std::max(usualBits, 8.0)) / 8;
  isWidened = bits == 16 && weightBits < bits;
  units.flopsPerSecond *= weightBits < bits && !isWidened ? kRateWhileWidening : 1;
  const bool isTimedWidth = isWidened && (weightBits == 4 || weightBits == 8);
  kernel.doubtIf(weightBits < bits && !isTimedWidth,
                 "timings of narrower weights cover only 4 and 8 bits, under 16-bit activations");
  kernel.doubtIf(type == Element::S4, "no timings cover products of 4-bit integers");
  kernel.doubtIf(weightBits > bits, "no timings cover weights that are wider than the product");
  kernel.doubtIf(type == Element::F16 && units.areFpus,
                 "the target has no 'matrixFlopsPerSecond.f16', so f16 runs on its FPUs");
}

/// The element-wise work that is fused after a product.
template <typename Real> struct Epilogue {
  Epilogue(Vertices<Real>& v, const Card& card, Element type)
      : bytes(v.number("extraBytes").real()), seconds(fusedSeconds(v, card, type)) {}

  /// The SMs' busy time, given that of the product alone.
  [[nodiscard]] Real after(const Real& busy, const Units& units) const {
    // Matrix units work on one tile while the FPUs finish another.
    return units.areFpus ? busy + seconds : hypotenuse(busy, seconds);
  }

  Real bytes;
  Real seconds;
};

[[nodiscard]] const Tuning<ProductNumbers>& productTuning(const Target& target, Element type,
                                                          const Operands& operands);

[[nodiscard]] FieldSpecs withOperandFields(FieldSpecs fields);

} // namespace vcost::gpu
