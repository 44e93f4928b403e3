// A strip is a block of queries of one head. An SM takes one, and walks along the keys that it
// sees.

#include "gpu/attention.hpp"

#include <fmt/core.h>

#include <array>

namespace vcost::gpu {
namespace {

struct PrefillNumbers {
  double launchMicroseconds = 6;
  double rate = 0.7;
  double softmaxCycles = 0.07;   ///< Of an SM, for each score.
  double maskedBlock = 1.05;     ///< What a causal kernel's block costs, over a plain one.
  double stripMicroseconds = 1;  ///< To start and to end a strip.
  double maskedStrip = 1.2;      ///< The same of a causal kernel, over that.
  double feedBytesPerCycle = 40; ///< A strip's queries and results.
  double packing = 0.3;          ///< How far heads that share their keys also share a strip.
  double longestStrip = 0.7;     ///< How much of it is left to run when the other SMs are done.
  double lastWave = 0.5;         ///< The part of a wave that this replaces.
  double l2Share = 0.6;
  double writeMicroseconds = 2; ///< The kernel that fills the cache: its launch,
  double writeBandwidth = 0.6;  ///< its bandwidth,
  double writeCycles = 200;     ///< and what an SM spends on each token.
};

constexpr auto kPrefillSpecs = std::to_array<NumberSpec<PrefillNumbers>>({
    {&PrefillNumbers::launchMicroseconds, {"launchMicroseconds", 0.5, 100, 0.4}},
    {&PrefillNumbers::rate, {"rate", 0.05, 1, 0.3}},
    {&PrefillNumbers::softmaxCycles, {"softmaxCycles", 0.005, 2, 0.7}},
    {&PrefillNumbers::maskedBlock, {"maskedBlock", 0.6, 2, 0.2}},
    {&PrefillNumbers::stripMicroseconds, {"stripMicroseconds", 0.05, 20, 0.7}},
    {&PrefillNumbers::maskedStrip, {"maskedStrip", 0.3, 6, 0.5}},
    {&PrefillNumbers::feedBytesPerCycle, {"feedBytesPerCycle", 4, 400, 0.7}},
    {&PrefillNumbers::packing, {"packing", 0.01, 1, 1.5}},
    {&PrefillNumbers::longestStrip, {"longestStrip", 0.2, 2, 0.4}},
    {&PrefillNumbers::lastWave, {"lastWave", 0.02, 1, 0.7}},
    {&PrefillNumbers::l2Share, {"l2Share", 0.03, 1.5, 0.5}},
    {&PrefillNumbers::writeMicroseconds, {"writeMicroseconds", 0.3, 50, 0.5}},
    {&PrefillNumbers::writeBandwidth, {"writeBandwidth", 0.05, 1, 0.5, kByMemory}},
    {&PrefillNumbers::writeCycles, {"writeCycles", 5, 2000, 1}},
});

void adaptPrefill(PrefillNumbers& numbers, const Card& borrower) {
  if (borrower.hasHalvedMatrixUnits()) {
    numbers.rate = 0.95;
  }
}

constexpr NumberSet<PrefillNumbers> kPrefill{
    .name = "prefill", .specs = kPrefillSpecs, .adapt = adaptPrefill};

constexpr double kHeadStep = 32;
constexpr double kLeastKeysOfSplit = 512;
constexpr double kPrefillBandwidth = 0.85;
constexpr double kPrefillOverlap = 3;

/// The time of one SM for a block of queries and a block of keys.
double blockSeconds(const Attention& attention, const Card& card, const PrefillNumbers& numbers,
                    const PrefillVariant& variant) {
  const double scores = kBlock * kBlock;
  const double width =
      roundedUp(attention.headSize, kHeadStep) + roundedUp(attention.valueSize, kHeadStep);
  const double products =
      2 * scores * width * card.sms / (attention.flopsPerSecond * numbers.rate * variant.rate);
  const double softmax = scores * numbers.softmaxCycles / card.clockHz;
  return variant.block * std::hypot(products, softmax) *
         (attention.isMasked ? numbers.maskedBlock : 1);
}

Time cacheWrite(const Attention& attention, const Card& card, const PrefillNumbers& numbers,
                const PrefillVariant& variant) {
  const double tokens = attention.batch * std::min(attention.queries, attention.keys);
  const double bytes = tokens * attention.kvHeads * attention.width() *
                       (attention.activationBytes + attention.cacheBytes);
  return {.launch = numbers.writeMicroseconds * kMicrosecond,
          .memory =
              variant.write *
              std::hypot(MemoryUse{numbers.writeBandwidth, numbers.l2Share}.seconds(card, bytes),
                         tokens * numbers.writeCycles / (card.sms * card.clockHz))};
}

} // namespace

Time prefillTime(const Attention& attention, const Target& target, Kernel& kernel) {
  const Card& card = kernel.card();
  const PrefillVariant variant = prefillVariant(attention, target, kernel);
  const PrefillNumbers& numbers = kernel.use(tuningOf<kPrefill>(target));
  const double sharing = attention.heads / attention.kvHeads;
  const double strips = attention.batch * attention.kvHeads *
                        std::lerp(sharing * std::ceil(attention.queries / kBlock),
                                  std::ceil(sharing * attention.queries / kBlock), numbers.packing);
  // SMs that would be idle share the keys that were cached before.
  const double cached = std::max(0.0, attention.keys - attention.queries);
  const double splits = std::clamp(card.sms / strips, 1.0, 1 + cached / kLeastKeysOfSplit);
  const double waves = strips * splits / card.sms;

  // A causal strip also computes the masked half of the block on the diagonal.
  const double mostBlocks = roundedUp(attention.mostKeys, kBlock / 2) / kBlock;
  const double rows =
      std::min(attention.allKeys, kBlock * strips / (attention.batch * attention.heads));
  const double skipped = (attention.mostKeys - attention.meanKeys(rows)) / kBlock;
  const double meanBlocks = mostBlocks - std::max(0.0, skipped - 0.5);
  const double block = blockSeconds(attention, card, numbers, variant) / splits;
  const double plainEnds =
      numbers.stripMicroseconds * kMicrosecond * (attention.isMasked ? numbers.maskedStrip : 1) +
      kBlock * attention.width() * attention.activationBytes /
          (numbers.feedBytesPerCycle * card.clockHz);
  const double ends = variant.strip * plainEnds;
  const double busy = std::max(0.0, waves - numbers.lastWave) * (meanBlocks * block + ends) +
                      numbers.longestStrip * mostBlocks * block + numbers.lastWave * ends;
  if (kernel.explanation() != nullptr) {
    kernel.explanation()->notes.push_back(fmt::format(
        "tiles of {0} queries x {0} keys, {1:.1f} to a strip, in {2:.2f} waves of strips", kBlock,
        meanBlocks / splits, waves));
  }
  const double memory =
      MemoryUse{kPrefillBandwidth, numbers.l2Share}.seconds(card, attention.bytes());
  return Time{.launch = numbers.launchMicroseconds * kMicrosecond} +
         working(busy, memory, kPrefillOverlap) +
         (attention.writesCache ? cacheWrite(attention, card, numbers, variant) : Time{}) +
         variant.extra;
}

} // namespace vcost::gpu
