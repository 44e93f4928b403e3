#pragma once

// A stream is the keys and values of one head of one sequence. An SM reads it once, for all the
// queries of all the heads that share it.

#include "gpu/attention_variants.hpp"

#include <array>

namespace vcost::gpu {

struct DecodeNumbers {
  double launchMicroseconds = 8;  ///< With that of the kernel that fills the cache.
  double regroupMicroseconds = 1; ///< To sort the queries of a batch by the keys that they share.
  double rate = 0.5;
  double feedBytesPerCycle = 60;
  double streamMicroseconds = 0.7; ///< To start and to end a stream,
  double headMicroseconds = 0.7;   ///< and this more for a head of 128 elements.
  double latency = 0.8;            ///< A lone stream's time, over what it costs among many.
  double splits = 24;              ///< Most SMs that share a stream.
  double joinMicroseconds = 2;
  double bandwidth = 0.88;
  double l2Share = 0.6;
  double overlap = 2.5;
};

inline constexpr auto kDecodeSpecs = std::to_array<NumberSpec<DecodeNumbers>>({
    {&DecodeNumbers::launchMicroseconds, {"launchMicroseconds", 0.5, 100, 0.4}},
    {&DecodeNumbers::regroupMicroseconds, {"regroupMicroseconds", 0.02, 50, 1.5}},
    {&DecodeNumbers::rate, {"rate", 0.05, 1, 0.7}},
    {&DecodeNumbers::feedBytesPerCycle, {"feedBytesPerCycle", 4, 400, 0.7}},
    {&DecodeNumbers::streamMicroseconds, {"streamMicroseconds", 0.03, 20, 1}},
    {&DecodeNumbers::headMicroseconds, {"headMicroseconds", 0.03, 20, 1}},
    {&DecodeNumbers::latency, {"latency", 0.2, 4, 0.5}},
    {&DecodeNumbers::splits, {"splits", 1, 256, 1}},
    {&DecodeNumbers::joinMicroseconds, {"joinMicroseconds", 0.2, 50, 0.7}},
    {&DecodeNumbers::bandwidth, {"bandwidth", 0.1, 0.97, 0.15, kByMemory}},
    {&DecodeNumbers::l2Share, {"l2Share", 0.03, 1.5, 0.5}},
    {&DecodeNumbers::overlap, {"overlap", 1, 8, 0.5}},
});
inline constexpr NumberSet<DecodeNumbers> kDecode{"decode", kDecodeSpecs};

inline constexpr double kKeyStep = 64;
inline constexpr double kLeastKeysOfSm = 128;
/// The matrix units take this many rows at a time, each a query of one head.
inline constexpr double kQueryStep = 16;
/// The part of the launch that belongs to the kernel that fills the cache.
inline constexpr double kWriteShare = 0.25;
inline constexpr double kStreamOverlap = 4;

/// One query for each sequence, or a few, which mostly wait for the cache.
template <typename Real>
Time<Real> decodeTime(const Attention<Real>& attention, Kernel<Real>& kernel) {
  const Card& card = kernel.card();
  const DecodeVariant<Real> variant = decodeVariant(attention, kernel);
  const DecodeNumbers& numbers = kernel.use(tuningOf<kDecode>(kernel.target()));
  const Real waves = attention.batch * attention.kvHeads / card.sms;
  const Real queryRows =
      roundedUp(attention.queries * attention.heads / attention.kvHeads, kQueryStep);
  const Real perElement = variant.loadedBytes / (numbers.feedBytesPerCycle * card.clockHz) +
                          2 * queryRows * card.sms / (attention.flopsPerSecond * numbers.rate);
  const Real reading = roundedUp(attention.keys, kKeyStep) * attention.width() * perElement;
  const Real ends =
      kMicrosecond * (variant.stream * numbers.streamMicroseconds +
                      variant.head * numbers.headMicroseconds * attention.width() / kUsualWidth);
  const auto busyWhenSplit = [&](const Real& splits) {
    return overlapped(waves * (splits * ends + reading),
                      numbers.latency * (ends + reading / splits), kStreamOverlap);
  };
  const Real splits =
      max(1.0, min(min(1 / waves, numbers.splits), attention.keys / kLeastKeysOfSm));
  const Real whole = busyWhenSplit(1);
  const Real split = busyWhenSplit(splits) + numbers.joinMicroseconds * kMicrosecond;
  const Real ways = select(split < whole, splits, 1.0);
  kernel.note("tiles of {} heads x {} keys; {:.1f} SMs read each head's cache, in {:.2f} waves",
              queryRows, kKeyStep, ways, waves * ways);
  const Real memory =
      MemoryUse{numbers.bandwidth, numbers.l2Share}.seconds(card, attention.bytes());
  const Truth<Real> regroups = attention.batch > 1 && attention.kvHeads > 1;
  const Real launch = numbers.launchMicroseconds * (attention.writesCache ? 1 : 1 - kWriteShare) +
                      select(regroups, variant.regroup * numbers.regroupMicroseconds, 0.0) +
                      variant.launchMicroseconds;
  return Time<Real>{.launch = launch * kMicrosecond} +
         working(min(whole, split), memory, numbers.overlap);
}

} // namespace vcost::gpu
