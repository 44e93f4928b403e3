#pragma once

#include "gpu/kernel.hpp"

namespace vcost::gpu {

/// The queries, and the keys, that a prefill kernel takes at a time.
inline constexpr double kBlock = 128;
/// The elements of a usual key and its value together.
inline constexpr double kUsualWidth = 2 * 128;

template <typename Real> struct Attention {
  /// Keys and values that are read, queries and results, and any bias.
  [[nodiscard]] Real bytes() const {
    return batch * width() * (keys * kvHeads * cacheBytes + queries * heads * activationBytes) +
           extraBytes;
  }
  /// The elements of a key and its value together.
  [[nodiscard]] Real width() const { return headSize + valueSize; }
  /// The keys that each of the last `rows` queries sees, on average.
  [[nodiscard]] Real meanKeys(const Real& rows) const {
    // What queries that see 1, 2, ... `last` keys see in all, through the window.
    const auto upTo = [&](const Real& last) {
      const Real growing = min(last, mostKeys);
      return growing * (growing + 1) / 2 + (last - growing) * mostKeys;
    };
    return isMasked ? max(1.0, (upTo(allKeys) - upTo(allKeys - rows)) / rows) : mostKeys;
  }
  [[nodiscard]] Attention withQueries(const Real& count) const {
    Attention other = *this;
    other.queries = count;
    other.keys = min(allKeys, mostKeys + count - 1);
    return other;
  }
  [[nodiscard]] bool hasNarrowCache() const { return cacheBytes < 2; }
  /// Latent attention is expanded for a prompt, to keys that have a rotary part besides.
  [[nodiscard]] Truth<Real> isLatent() const { return headSize > valueSize && kvHeads == heads; }

  Real batch;
  Real queries;
  Real keys;    ///< Those that some query sees.
  Real allKeys; ///< With those that a window hides.
  Real heads;
  Real kvHeads;
  Real headSize;
  Real valueSize;
  Real mostKeys; ///< That a query sees.
  bool isMasked;
  bool writesCache;
  double activationBytes; ///< Of one element, as are `cacheBytes`.
  double cacheBytes;
  Real extraBytes;
  double flopsPerSecond; ///< The peak for its type.
};

} // namespace vcost::gpu
