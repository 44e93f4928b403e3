#pragma once

// The tile that a library chooses for a product.

#include "gpu/product.hpp"

#include <array>
#include <limits>
#include <span>

namespace vcost::gpu {

/// The wide side of a tile lies along the longer side of the result. Both are powers of two.
struct TileShape {
  double narrow;
  double wide;
};
inline constexpr auto kTileShapes =
    std::to_array<TileShape>({{16, 64}, {32, 64}, {64, 64}, {64, 128}, {128, 128}, {128, 256}});

/// How many times longer an SM takes over its loads and its stores than if they were aligned.
template <typename Real> struct Misalignment {
  Real loads = 1;
  Real stores = 1;
};

struct TileChoice {
  double rows = 0;
  double columns = 0;
  double splits = 1;
  double waves = 0;

  [[gnu::cold]] void explain(Explanation& explanation) const;
};

/// The quickest way to share a product among the SMs.
template <typename Real> struct Tiling {
  Real seconds = 0;    ///< For which the SMs are busy, if memory keeps up.
  TileChoice choice{}; ///< Only of a lone query.
};

template <typename Real>
[[nodiscard]] Tiling<Real> bestTiling(const Card& card, const ProductNumbers& numbers,
                                      const Operands& operands, const Product<Real>& product,
                                      const Misalignment<Real>& slower = {},
                                      std::span<const TileShape> shapes = kTileShapes) {
  // Splitting k fills exactly one wave, but for rounding.
  constexpr double kRounding = 1e-9;
  constexpr double kNever = std::numeric_limits<double>::infinity();
  // Within this function, times are in cycles of one SM.
  const double perMac = numbers.cyclesPerMac(card, operands.units);
  const Real perInput = slower.loads * (operands.input / numbers.feedBytesPerCycle);
  const Real perWeight = slower.loads * (operands.weight / numbers.feedBytesPerCycle) +
                         (operands.isWidened ? numbers.wideningCycles : 0);
  const Real perOutput = slower.stores * (operands.output / numbers.storeBytesPerCycle);
  const double join = numbers.joinMicroseconds * kMicrosecond * card.clockHz;
  const Real perSplit = slower.stores * numbers.cyclesPerSplit(card, product);
  const Real mostSplits = min(numbers.splits, product.k / kLeastSplit);

  const Truth<Real> hasFewerRows = product.m <= product.n;
  const Real shorter = min(product.m, product.n);
  const Real longer = max(product.m, product.n);
  const Real perShorter = select(hasFewerRows, perInput, perWeight);
  const Real perLonger = select(hasFewerRows, perWeight, perInput);

  TileChoice choice; // NOLINT(misc-const-correctness): set for a lone query
  Real least = kNever;
  for (const TileShape& shape : shapes) {
    const Real usedNarrow = min(shape.narrow, shorter);
    const Real usedWide = min(shape.wide, longer);
    // FPUs have kernels for a vector, which do not fill it up to a tile.
    const bool isVector = operands.units.areFpus && shape.narrow == kTileShapes.front().narrow;
    const Real arithmetic = perMac * (isVector ? usedNarrow * usedWide : shape.narrow * shape.wide);
    const Real step = hypotenuse(arithmetic, usedNarrow * perShorter + usedWide * perLonger);
    const Real ending = usedNarrow * usedWide * perOutput + numbers.tileCycles;
    const Real wavesUnsplit = product.batch * ceil(shorter * (1 / shape.narrow)) *
                              ceil(longer * (1 / shape.wide)) / card.sms;

    const auto consider = [&](const Real& splits, const Real& k, const Real& joining) {
      const Real waves = wavesUnsplit * splits;
      const Real waited =
          select(waves < 1 + kRounding, 1.0, waves + numbers.lastWave * (ceil(waves) - waves));
      const Real cycles =
          max(waited * (k * step + ending), k * numbers.stepCycles + ending) + joining;
      if constexpr (kIsScalar<Real>) {
        if (cycles < least) {
          choice = hasFewerRows ? TileChoice{shape.narrow, shape.wide, splits, waves}
                                : TileChoice{shape.wide, shape.narrow, splits, waves};
        }
      }
      least = min(least, cycles);
    };
    consider(1, product.k, 0);
    if (const Truth<Real> hasIdleSms = wavesUnsplit < 1 && mostSplits > 1; any(hasIdleSms)) {
      const Real splits = min(mostSplits, 1 / wavesUnsplit);
      consider(splits, product.k / splits, select(hasIdleSms, join + splits * perSplit, kNever));
    }
  }
  return {numbers.throttled(least / card.clockHz), choice};
}

} // namespace vcost::gpu
