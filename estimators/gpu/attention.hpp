#pragma once

#include "gpu/kernel.hpp"

namespace vcost::gpu {

/// The queries, and the keys, that a prefill kernel takes at a time.
inline constexpr double kBlock = 128;

struct Attention {
  /// Keys and values that are read, queries and results, and any bias.
  [[nodiscard]] double bytes() const {
    return batch * width() * (keys * kvHeads * cacheBytes + queries * heads * activationBytes) +
           extraBytes;
  }
  /// The elements of a key and its value together.
  [[nodiscard]] double width() const { return headSize + valueSize; }
  /// The keys that each of the last `rows` queries sees, on average.
  [[nodiscard]] double meanKeys(double rows) const;
  [[nodiscard]] Attention withQueries(double count) const;

  double batch;
  double queries;
  double keys;    ///< Those that some query sees.
  double allKeys; ///< With those that a window hides.
  double heads;
  double kvHeads;
  double headSize;
  double valueSize;
  double mostKeys; ///< That a query sees.
  bool isMasked;
  bool writesCache;
  double activationBytes; ///< Of one element, as are `cacheBytes`.
  double cacheBytes;
  double extraBytes;
  double flopsPerSecond; ///< The peak for its type.
};

/// Many queries for each sequence: blocks of them pass over blocks of keys.
[[nodiscard]] Time prefillTime(const Attention& attention, const Target& target, Kernel& kernel);
/// One query for each sequence, or a few, which mostly wait for the cache.
[[nodiscard]] Time decodeTime(const Attention& attention, const Target& target, Kernel& kernel);

} // namespace vcost::gpu
