#pragma once

// Kernels for a narrow cache, a window or latent attention do the plain kernel's work, so their
// numbers are relative to its own. What a window costs grows with the share of keys that it hides.

#include "gpu/attention.hpp"

#include <array>

namespace vcost::gpu {

/// How a prefill kernel differs from the plain one. All but `extra` multiply the plain figures.
template <typename Real> struct PrefillVariant {
  double rate = 1;
  Real block = 1;
  Real strip = 1;
  double write = 1;
  Time<Real> extra{};
};

/// How a decode kernel differs from the plain one.
template <typename Real> struct DecodeVariant {
  double loadedBytes = 0; ///< What an element of the cache costs an SM.
  Real stream = 1;        ///< These three multiply the plain kernel's times.
  Real head = 1;
  Real regroup = 1;
  Real launchMicroseconds = 0;
};

struct CachePrefillNumbers {
  double narrowMicroseconds = 3; ///< To launch the kernel that quantises,
  double narrowPasses = 0.3;     ///< and its work, as passes over the queries.
  double wideningBlock = 1;      ///< A block's time if it must widen the cache, over a plain one's.
  double narrowRate = 1.35;      ///< Products in 8 bits, over those in 16.
  double queryPasses = 1.3;      ///< In place of `narrowPasses`, if the queries are quantised too.
  double shortSaving = 0.3;      ///< Of a block's empty rows, the share that a smaller tile saves.
  double wideHead = 1.1;         ///< What doubling the head multiplies a block's time by besides.
  double windowMicroseconds = 2.5;
  double windowStrip = 1.2; ///< Starting and ending a strip that is masked at both ends.
};

inline constexpr auto kCachePrefillSpecs = std::to_array<NumberSpec<CachePrefillNumbers>>({
    {&CachePrefillNumbers::narrowMicroseconds, {"narrowMicroseconds", 0.05, 40, 0.7}},
    {&CachePrefillNumbers::narrowPasses, {"narrowPasses", 0.02, 10, 0.7}},
    {&CachePrefillNumbers::wideningBlock, {"wideningBlock", 0.4, 4, 0.2}},
    {&CachePrefillNumbers::narrowRate, {"narrowRate", 0.5, 2, 0.2}},
    {&CachePrefillNumbers::queryPasses, {"queryPasses", 0.02, 10, 0.5}},
    {&CachePrefillNumbers::shortSaving, {"shortSaving", 0.02, 0.9, 0.5}},
    {&CachePrefillNumbers::wideHead, {"wideHead", 0.7, 2, 0.1}},
    {&CachePrefillNumbers::windowMicroseconds, {"windowMicroseconds", 0.05, 20, 0.7}},
    {&CachePrefillNumbers::windowStrip, {"windowStrip", 0.5, 6, 0.3}},
});
inline constexpr NumberSet<CachePrefillNumbers> kCachePrefill{"cachePrefill", kCachePrefillSpecs};

/// Each but the times is over the plain kernel's.
struct LatentPrefillNumbers {
  double launchMicroseconds = 3; ///< Of the kernel that joins the parts of the keys.
  double block = 1.15;
  double strip = 0.6;
  double write = 0.2; ///< The cache takes only the compressed keys.
  double narrowMicroseconds = 4;
  double narrowBlock = 0.75; ///< With an 8-bit cache, the products are in 8 bits,
  double narrowPasses = 1.2; ///< after passes that quantise the queries, keys and values.
};

inline constexpr auto kLatentPrefillSpecs = std::to_array<NumberSpec<LatentPrefillNumbers>>({
    {&LatentPrefillNumbers::launchMicroseconds, {"launchMicroseconds", 0.05, 40, 1}},
    {&LatentPrefillNumbers::block, {"block", 0.3, 4, 0.4}},
    {&LatentPrefillNumbers::strip, {"strip", 0.1, 5, 0.5}},
    {&LatentPrefillNumbers::write, {"write", 0.02, 4, 1}},
    {&LatentPrefillNumbers::narrowMicroseconds, {"narrowMicroseconds", 0.05, 40, 1}},
    {&LatentPrefillNumbers::narrowBlock, {"narrowBlock", 0.3, 4, 0.4}},
    {&LatentPrefillNumbers::narrowPasses, {"narrowPasses", 0.02, 10, 1}},
});
inline constexpr NumberSet<LatentPrefillNumbers> kLatentPrefill{"latentPrefill",
                                                                kLatentPrefillSpecs};

struct CacheDecodeNumbers {
  double narrowMicroseconds = 1;
  double wideningBytes = 2; ///< An SM takes as long to widen an element as to load so many bytes.
  double windowMicroseconds = 1;
  double stream = 0.7; ///< These three are over the plain kernel's times of the same names.
  double head = 1.2;
  double regroup = 0.3;
};

inline constexpr auto kCacheDecodeSpecs = std::to_array<NumberSpec<CacheDecodeNumbers>>({
    {&CacheDecodeNumbers::narrowMicroseconds, {"narrowMicroseconds", 0.05, 20, 1}},
    {&CacheDecodeNumbers::wideningBytes, {"wideningBytes", 0.3, 8, 0.6}},
    {&CacheDecodeNumbers::windowMicroseconds, {"windowMicroseconds", 0.05, 20, 1}},
    {&CacheDecodeNumbers::stream, {"stream", 0.1, 10, 0.6}},
    {&CacheDecodeNumbers::head, {"head", 0.1, 10, 0.6}},
    {&CacheDecodeNumbers::regroup, {"regroup", 0.02, 10, 1}},
});
inline constexpr NumberSet<CacheDecodeNumbers> kCacheDecode{"cacheDecode", kCacheDecodeSpecs};

/// A pass reads 16 bits of each element, and writes 8.
inline constexpr double kPassBytes = 3;

template <typename Real> Real hiddenShare(const Attention<Real>& attention) {
  return 1 - attention.mostKeys / attention.allKeys;
}

/// The time of a pass over `elements` of each query of each head.
template <typename Real>
Real passSeconds(const Attention<Real>& attention, const Card& card, const Real& elements) {
  return attention.batch * attention.queries * attention.heads * elements * kPassBytes /
         card.bytesPerSecond;
}

template <typename Real>
PrefillVariant<Real> latentVariant(const Attention<Real>& attention, Kernel<Real>& kernel) {
  const LatentPrefillNumbers& numbers = kernel.use(tuningOf<kLatentPrefill>(kernel.target()));
  PrefillVariant<Real> variant{.rate = min(1.0, attention.activationBytes / 2),
                               .block = numbers.block,
                               .strip = numbers.strip,
                               .write = numbers.write,
                               .extra = {.launch = numbers.launchMicroseconds * kMicrosecond}};
  if (attention.hasNarrowCache()) {
    variant.block *= numbers.narrowBlock;
    variant.extra.launch += numbers.narrowMicroseconds * kMicrosecond;
    variant.extra.memory =
        numbers.narrowPasses *
        passSeconds(attention, kernel.card(), attention.headSize + attention.width());
  }
  return variant;
}

template <typename Real>
PrefillVariant<Real> prefillVariant(const Attention<Real>& attention, Kernel<Real>& kernel) {
  if (kernel.branch(attention.isLatent())) {
    return latentVariant(attention, kernel);
  }
  const Real hidden = hiddenShare(attention);
  const Real share = attention.hasNarrowCache() ? 1.0 : hidden;
  if (kernel.branch(share == 0)) {
    return {};
  }
  const CachePrefillNumbers& numbers = kernel.use(tuningOf<kCachePrefill>(kernel.target()));
  const Real pass = passSeconds(attention, kernel.card(), attention.headSize);
  const Real doublings = max(-1.0, min(log2(attention.width() / kUsualWidth), 1.0));
  const Real tile = 1 - share * numbers.shortSaving * max(0.0, 1 - attention.queries / kBlock);
  PrefillVariant<Real> variant{
      .block = tile * pow(numbers.wideHead, share * doublings),
      .strip = tile * between(1.0, numbers.windowStrip, hidden),
      .extra = {.launch = hidden * numbers.windowMicroseconds * kMicrosecond}};
  if (!attention.hasNarrowCache()) {
    return variant;
  }
  variant.extra.launch += numbers.narrowMicroseconds * kMicrosecond;
  if (attention.activationBytes < 2) {
    variant.rate = numbers.narrowRate / 2;
    variant.extra.memory = numbers.queryPasses * pass;
  } else {
    variant.block *= numbers.wideningBlock;
    variant.extra.memory = numbers.narrowPasses * pass;
  }
  return variant;
}

template <typename Real>
DecodeVariant<Real> decodeVariant(const Attention<Real>& attention, Kernel<Real>& kernel) {
  const bool isNarrow = attention.hasNarrowCache();
  const Real hidden = hiddenShare(attention);
  const Real share = isNarrow ? 1.0 : hidden;
  if (kernel.branch(share == 0)) {
    return {.loadedBytes = attention.cacheBytes};
  }
  const CacheDecodeNumbers& numbers = kernel.use(tuningOf<kCacheDecode>(kernel.target()));
  return {.loadedBytes = isNarrow ? numbers.wideningBytes : attention.cacheBytes,
          .stream = between(1.0, numbers.stream, share),
          .head = between(1.0, numbers.head, share),
          .regroup = between(1.0, numbers.regroup, share),
          .launchMicroseconds =
              (isNarrow ? numbers.narrowMicroseconds : 0) + hidden * numbers.windowMicroseconds};
}

} // namespace vcost::gpu
