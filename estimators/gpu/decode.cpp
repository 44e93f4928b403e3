// A stream is the keys and values of one head of one sequence. An SM reads it once, for all the
// queries of all the heads that share it.

#include "gpu/attention.hpp"

#include <fmt/core.h>

#include <array>

namespace vcost::gpu {
namespace {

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

constexpr auto kDecodeSpecs = std::to_array<NumberSpec<DecodeNumbers>>({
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
constexpr NumberSet<DecodeNumbers> kDecode{"decode", kDecodeSpecs};

constexpr double kKeyStep = 64;
constexpr double kLeastKeysOfSm = 128;
/// The matrix units take this many rows at a time, each a query of one head.
constexpr double kQueryStep = 16;
/// The part of the launch that belongs to the kernel that fills the cache.
constexpr double kWriteShare = 0.25;
constexpr double kStreamOverlap = 4;

} // namespace

Time decodeTime(const Attention& attention, const Target& target, Kernel& kernel) {
  const Card& card = kernel.card();
  const DecodeVariant variant = decodeVariant(attention, target, kernel);
  const DecodeNumbers& numbers = kernel.use(tuningOf<kDecode>(target));
  const double waves = attention.batch * attention.kvHeads / card.sms;
  const double queryRows =
      roundedUp(attention.queries * attention.heads / attention.kvHeads, kQueryStep);
  const double perElement = variant.loadedBytes / (numbers.feedBytesPerCycle * card.clockHz) +
                            2 * queryRows * card.sms / (attention.flopsPerSecond * numbers.rate);
  const double reading = roundedUp(attention.keys, kKeyStep) * attention.width() * perElement;
  const double ends =
      kMicrosecond * (variant.stream * numbers.streamMicroseconds +
                      variant.head * numbers.headMicroseconds * attention.width() / kUsualWidth);
  const auto busyWhenSplit = [&](double splits) {
    return overlapped(waves * (splits * ends + reading),
                      numbers.latency * (ends + reading / splits), kStreamOverlap);
  };
  const double splits =
      std::max(1.0, std::min({1 / waves, numbers.splits, attention.keys / kLeastKeysOfSm}));
  const double whole = busyWhenSplit(1);
  const double split = busyWhenSplit(splits) + numbers.joinMicroseconds * kMicrosecond;
  if (kernel.explanation() != nullptr) {
    const double ways = split < whole ? splits : 1;
    kernel.explanation()->notes.push_back(fmt::format(
        "tiles of {} heads x {} keys; {:.1f} SMs read each head's cache, in {:.2f} waves",
        queryRows, kKeyStep, ways, waves * ways));
  }
  const double memory =
      MemoryUse{numbers.bandwidth, numbers.l2Share}.seconds(card, attention.bytes());
  const bool regroups = attention.batch > 1 && attention.kvHeads > 1;
  const double launch = numbers.launchMicroseconds * (attention.writesCache ? 1 : 1 - kWriteShare) +
                        (regroups ? variant.regroup * numbers.regroupMicroseconds : 0) +
                        variant.launchMicroseconds;
  return Time{.launch = launch * kMicrosecond} +
         working(std::min(whole, split), memory, numbers.overlap);
}

} // namespace vcost::gpu
