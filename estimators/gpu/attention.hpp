#pragma once

#include "gpu/kernel.hpp"

namespace vcost::gpu {

/// The queries, and the keys, that a prefill kernel takes at a time.
inline constexpr double kBlock = 128;
/// The elements of a usual key and its value together.
inline constexpr double kUsualWidth = 2 * 128;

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
  [[nodiscard]] bool hasNarrowCache() const { return cacheBytes < 2; }
  /// Latent attention is expanded for a prompt, to keys that have a rotary part besides.
  [[nodiscard]] bool isLatent() const { return headSize > valueSize && kvHeads == heads; }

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

/// How a prefill kernel differs from the plain one. All but `extra` multiply the plain figures.
struct PrefillVariant {
  double rate = 1;
  double block = 1;
  double strip = 1;
  double write = 1;
  Time extra{};
};

/// How a decode kernel differs from the plain one.
struct DecodeVariant {
  double loadedBytes; ///< What an element of the cache costs an SM.
  double stream = 1;  ///< These three multiply the plain kernel's times.
  double head = 1;
  double regroup = 1;
  double launchMicroseconds = 0;
};

[[nodiscard]] PrefillVariant prefillVariant(const Attention& attention, const Target& target,
                                            Kernel& kernel);
[[nodiscard]] DecodeVariant decodeVariant(const Attention& attention, const Target& target,
                                          Kernel& kernel);

/// Many queries for each sequence: blocks of them pass over blocks of keys.
[[nodiscard]] Time prefillTime(const Attention& attention, const Target& target, Kernel& kernel);
/// One query for each sequence, or a few, which mostly wait for the cache.
[[nodiscard]] Time decodeTime(const Attention& attention, const Target& target, Kernel& kernel);

} // namespace vcost::gpu
