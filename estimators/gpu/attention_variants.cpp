// Kernels for a narrow cache, a window or latent attention do the plain kernel's work, so their
// numbers are relative to its own. What a window costs grows with the share of keys that it hides.

#include "gpu/attention.hpp"

#include <array>

namespace vcost::gpu {
namespace {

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

constexpr auto kCachePrefillSpecs = std::to_array<NumberSpec<CachePrefillNumbers>>({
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
constexpr NumberSet<CachePrefillNumbers> kCachePrefill{"cachePrefill", kCachePrefillSpecs};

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

constexpr auto kLatentPrefillSpecs = std::to_array<NumberSpec<LatentPrefillNumbers>>({
    {&LatentPrefillNumbers::launchMicroseconds, {"launchMicroseconds", 0.05, 40, 1}},
    {&LatentPrefillNumbers::block, {"block", 0.3, 4, 0.4}},
    {&LatentPrefillNumbers::strip, {"strip", 0.1, 5, 0.5}},
    {&LatentPrefillNumbers::write, {"write", 0.02, 4, 1}},
    {&LatentPrefillNumbers::narrowMicroseconds, {"narrowMicroseconds", 0.05, 40, 1}},
    {&LatentPrefillNumbers::narrowBlock, {"narrowBlock", 0.3, 4, 0.4}},
    {&LatentPrefillNumbers::narrowPasses, {"narrowPasses", 0.02, 10, 1}},
});
constexpr NumberSet<LatentPrefillNumbers> kLatentPrefill{"latentPrefill", kLatentPrefillSpecs};

struct CacheDecodeNumbers {
  double narrowMicroseconds = 1;
  double wideningBytes = 2; ///< An SM takes as long to widen an element as to load so many bytes.
  double windowMicroseconds = 1;
  double stream = 0.7; ///< These three are over the plain kernel's times of the same names.
  double head = 1.2;
  double regroup = 0.3;
};

constexpr auto kCacheDecodeSpecs = std::to_array<NumberSpec<CacheDecodeNumbers>>({
    {&CacheDecodeNumbers::narrowMicroseconds, {"narrowMicroseconds", 0.05, 20, 1}},
    {&CacheDecodeNumbers::wideningBytes, {"wideningBytes", 0.3, 8, 0.6}},
    {&CacheDecodeNumbers::windowMicroseconds, {"windowMicroseconds", 0.05, 20, 1}},
    {&CacheDecodeNumbers::stream, {"stream", 0.1, 10, 0.6}},
    {&CacheDecodeNumbers::head, {"head", 0.1, 10, 0.6}},
    {&CacheDecodeNumbers::regroup, {"regroup", 0.02, 10, 1}},
});
constexpr NumberSet<CacheDecodeNumbers> kCacheDecode{"cacheDecode", kCacheDecodeSpecs};

/// A pass reads 16 bits of each element, and writes 8.
constexpr double kPassBytes = 3;

double hiddenShare(const Attention& attention) {
  return 1 - attention.mostKeys / attention.allKeys;
}

/// The time of a pass over `elements` of each query of each head.
double passSeconds(const Attention& attention, const Card& card, double elements) {
  return attention.batch * attention.queries * attention.heads * elements * kPassBytes /
         card.bytesPerSecond;
}

PrefillVariant latentVariant(const Attention& attention, const Target& target, Kernel& kernel) {
  const LatentPrefillNumbers& numbers = kernel.use(tuningOf<kLatentPrefill>(target));
  PrefillVariant variant{.rate = std::min(1.0, attention.activationBytes / 2),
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

} // namespace

PrefillVariant prefillVariant(const Attention& attention, const Target& target, Kernel& kernel) {
  if (attention.isLatent()) {
    return latentVariant(attention, target, kernel);
  }
  const double hidden = hiddenShare(attention);
  const double share = attention.hasNarrowCache() ? 1 : hidden;
  if (share == 0) {
    return {};
  }
  const CachePrefillNumbers& numbers = kernel.use(tuningOf<kCachePrefill>(target));
  const double pass = passSeconds(attention, kernel.card(), attention.headSize);
  const double doublings = std::clamp(std::log2(attention.width() / kUsualWidth), -1.0, 1.0);
  const double tile =
      1 - share * numbers.shortSaving * std::max(0.0, 1 - attention.queries / kBlock);
  PrefillVariant variant{.block = tile * std::pow(numbers.wideHead, share * doublings),
                         .strip = tile * std::lerp(1.0, numbers.windowStrip, hidden),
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

DecodeVariant decodeVariant(const Attention& attention, const Target& target, Kernel& kernel) {
  const bool isNarrow = attention.hasNarrowCache();
  const double hidden = hiddenShare(attention);
  const double share = isNarrow ? 1 : hidden;
  if (share == 0) {
    return {.loadedBytes = attention.cacheBytes};
  }
  const CacheDecodeNumbers& numbers = kernel.use(tuningOf<kCacheDecode>(target));
  return {.loadedBytes = isNarrow ? numbers.wideningBytes : attention.cacheBytes,
          .stream = std::lerp(1.0, numbers.stream, share),
          .head = std::lerp(1.0, numbers.head, share),
          .regroup = std::lerp(1.0, numbers.regroup, share),
          .launchMicroseconds =
              (isNarrow ? numbers.narrowMicroseconds : 0) + hidden * numbers.windowMicroseconds};
}

} // namespace vcost::gpu
