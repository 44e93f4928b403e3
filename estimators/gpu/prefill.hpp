#pragma once

// A strip is a block of queries of one head. An SM takes one, and walks along the keys that it
// sees.

#include "gpu/attention_variants.hpp"

#include <array>

namespace vcost::gpu {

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

inline constexpr auto kPrefillSpecs = std::to_array<NumberSpec<PrefillNumbers>>({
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

inline void adaptPrefill(PrefillNumbers& numbers, const Card& borrower) {
  if (borrower.hasHalvedMatrixUnits()) {
    numbers.rate = 0.95;
  }
}

inline constexpr NumberSet<PrefillNumbers> kPrefill{
    .name = "prefill", .specs = kPrefillSpecs, .adapt = adaptPrefill};

inline constexpr double kHeadStep = 32;
inline constexpr double kLeastKeysOfSplit = 512;
inline constexpr double kPrefillBandwidth = 0.85;
inline constexpr double kPrefillOverlap = 3;

/// The time of one SM for a block of queries and a block of keys.
template <typename Real>
Real blockSeconds(const Attention<Real>& attention, const Card& card, const PrefillNumbers& numbers,
                  const PrefillVariant<Real>& variant) {
  const double scores = kBlock * kBlock;
  const Real width =
      roundedUp(attention.headSize, kHeadStep) + roundedUp(attention.valueSize, kHeadStep);
  const Real products =
      2 * scores * width * card.sms / (attention.flopsPerSecond * numbers.rate * variant.rate);
  const Real softmax = scores * numbers.softmaxCycles / card.clockHz;
  return variant.block * hypotenuse(products, softmax) *
         (attention.isMasked ? numbers.maskedBlock : 1);
}

template <typename Real>
Time<Real> cacheWrite(const Attention<Real>& attention, const Card& card,
                      const PrefillNumbers& numbers, const PrefillVariant<Real>& variant) {
  const Real tokens = attention.batch * min(attention.queries, attention.keys);
  const Real bytes = tokens * attention.kvHeads * attention.width() *
                     (attention.activationBytes + attention.cacheBytes);
  return {.launch = numbers.writeMicroseconds * kMicrosecond,
          .memory =
              variant.write *
              hypotenuse(MemoryUse{numbers.writeBandwidth, numbers.l2Share}.seconds(card, bytes),
                         tokens * numbers.writeCycles / (card.sms * card.clockHz))};
}

/// Many queries for each sequence: blocks of them pass over blocks of keys.
template <typename Real>
Time<Real> prefillTime(const Attention<Real>& attention, Kernel<Real>& kernel) {
  const Card& card = kernel.card();
  const PrefillVariant<Real> variant = prefillVariant(attention, kernel);
  const PrefillNumbers& numbers = kernel.use(tuningOf<kPrefill>(kernel.target()));
  const Real sharing = attention.heads / attention.kvHeads;
  const Real strips = attention.batch * attention.kvHeads *
                      between<Real>(sharing * ceil(attention.queries / kBlock),
                                    ceil(sharing * attention.queries / kBlock), numbers.packing);
  // SMs that would be idle share the keys that were cached before.
  const Real cached = max(0.0, attention.keys - attention.queries);
  const Real splits = max(1.0, min(card.sms / strips, 1 + cached / kLeastKeysOfSplit));
  const Real waves = strips * splits / card.sms;

  // A causal strip also computes the masked half of the block on the diagonal.
  const Real mostBlocks = roundedUp(attention.mostKeys, kBlock / 2) / kBlock;
  const Real rows = min(attention.allKeys, kBlock * strips / (attention.batch * attention.heads));
  const Real skipped = (attention.mostKeys - attention.meanKeys(rows)) / kBlock;
  const Real meanBlocks = mostBlocks - max(0.0, skipped - 0.5);
  const Real block = blockSeconds(attention, card, numbers, variant) / splits;
  const Real plainEnds =
      numbers.stripMicroseconds * kMicrosecond * (attention.isMasked ? numbers.maskedStrip : 1) +
      kBlock * attention.width() * attention.activationBytes /
          (numbers.feedBytesPerCycle * card.clockHz);
  const Real ends = variant.strip * plainEnds;
  const Real busy = max(0.0, waves - numbers.lastWave) * (meanBlocks * block + ends) +
                    numbers.longestStrip * mostBlocks * block + numbers.lastWave * ends;
  kernel.note("tiles of {0} queries x {0} keys, {1:.1f} to a strip, in {2:.2f} waves of strips",
              kBlock, meanBlocks / splits, waves);
  const Real memory =
      MemoryUse{kPrefillBandwidth, numbers.l2Share}.seconds(card, attention.bytes());
  return Time<Real>{.launch = numbers.launchMicroseconds * kMicrosecond} +
         working(busy, memory, kPrefillOverlap) +
         (attention.writesCache ? cacheWrite(attention, card, numbers, variant) : Time<Real>{}) +
         variant.extra;
}

} // namespace vcost::gpu
