// All heads of a sequence share one cached vector for each key. They score it together with its
// rotary part, and then sum it as their value, so it is read once.

#include "gpu/families.hpp"
#include "gpu/kernel.hpp"

#include <array>

namespace vcost::gpu {
namespace {

struct LatentNumbers {
  double launchMicroseconds = 10.5;
  double rate = 0.65;
  double narrowGain = 1.2;       ///< What an 8-bit cache multiplies that share by.
  double leastHeads = 40;        ///< Fewer leave rows of a tile empty.
  double streamMicroseconds = 4; ///< Of an SM, to start and to end a sequence.
  double keyNanoseconds = 12;    ///< One SM walks along the keys,
  double splitMicroseconds = 15; ///< until, at about this time, others share them.
  double bandwidth = 0.82;
  double l2Share = 0.4;
  double overlap = 2;
};

constexpr auto kLatentSpecs = std::to_array<NumberSpec<LatentNumbers>>({
    {&LatentNumbers::launchMicroseconds, {"launchMicroseconds", 1, 100, 0.4}},
    {&LatentNumbers::rate, {"rate", 0.05, 1, 0.5}},
    {&LatentNumbers::narrowGain, {"narrowGain", 0.3, 2, 0.4}},
    {&LatentNumbers::leastHeads, {"leastHeads", 8, 256, 0.6}},
    {&LatentNumbers::streamMicroseconds, {"streamMicroseconds", 0.05, 100, 1}},
    {&LatentNumbers::keyNanoseconds, {"keyNanoseconds", 0.5, 500, 1.5}},
    {&LatentNumbers::splitMicroseconds, {"splitMicroseconds", 0.5, 1e6, 3}},
    {&LatentNumbers::bandwidth, {"bandwidth", 0.1, 0.97, 0.2, kByMemory}},
    {&LatentNumbers::l2Share, {"l2Share", 0.02, 1.5, 0.7}},
    {&LatentNumbers::overlap, {"overlap", 1, 8, 0.5}},
});
constexpr NumberSet<LatentNumbers> kLatentDecode{"latentDecode", kLatentSpecs};

/// The elements of a key and its value in the timings, of which the times above are.
constexpr double kTimedLatentWidth = 2 * 512 + 64;
/// A sequence with this many heads takes twice as long to start as one with few.
constexpr double kHeadsOfTile = 64;
constexpr double kPaddingSharpness = 4;
constexpr double kWalkOverlap = 1.2;

template <typename Real>
Estimate attendLatent(Vertices<Real>& v, const Target& target, Element type) {
  v.require(v.number("queries") <= v.number("keys"), "keys", "must be at least 'queries'");
  const Real batch = v.number("batch").real();
  const Real queries = v.number("queries").real();
  const Real keys = v.number("keys").real();
  const Real rows = queries * v.number("heads").real();
  const Real cached = v.number("latent").real() + v.number("rope").real();
  const Real width = cached + v.number("latent").real();
  const double cacheBytes = settingOr(v, "cacheBits", bitsOf(type)) / 8;

  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const auto [peak, areFpus] = card.unitsFor(type);
  const LatentNumbers& numbers = kernel.use(tuningOf<kLatentDecode>(target));
  const bool isTimedNarrow = cacheBytes == 1 && card.capability >= kHopper && !card.isForGraphics();
  kernel.doubtIf(bitsOf(type) != 16 || (cacheBytes != 2 && !isTimedNarrow),
                 "no timings of this card cover latent attention with such a type or cache");
  kernel.doubtIf(queries > 1, "no timings cover latent attention from several queries");

  const Real meanKeys = keys - (queries - 1) / 2;
  // Kernels for a narrow cache already multiply in 8 bits where that pays.
  const double rate =
      peak * min(1.0, bytesOf(type) / 2) * numbers.rate * (cacheBytes < 2 ? numbers.narrowGain : 1);
  const Real paddedRows = areFpus ? rows : overlapped(rows, numbers.leastHeads, kPaddingSharpness);
  const Real products = 2 * paddedRows * meanKeys * width / rate;
  const Real size = width / kTimedLatentWidth;
  const Real ends = numbers.streamMicroseconds * kMicrosecond * size * (1 + rows / kHeadsOfTile);
  const Real walk = phasedIn(numbers.splitMicroseconds * kMicrosecond,
                             numbers.keyNanoseconds * 1e-9 * size, keys);
  const Real bytes = batch * (keys * cached * cacheBytes + rows * width * bytesOf(type));
  const Real memory = MemoryUse{numbers.bandwidth, numbers.l2Share}.seconds(card, bytes);
  kernel.note("{} rows share each key's {} bytes; a sequence alone takes {:.1f} us", rows,
              cached * cacheBytes, walk / kMicrosecond);
  // The walk of one sequence hides behind the work of many.
  Time<Real> time = working(batch * (products + ends / card.sms), memory, numbers.overlap);
  time.compute += overlapped(time.total(), walk, kWalkOverlap) - time.total();
  time.launch = numbers.launchMicroseconds * kMicrosecond;
  const Real flops = 2 * batch * rows * meanKeys * width;
  return kernel.finish(time, {flops / peak, bytes}, nearestWhole(flops));
}

Estimate estimateLatentAttention(const Vertex& vertex, const Target& target, Element type) {
  return vectorised(vertex, [&](auto& v) { return attendLatent(v, target, type); });
}

} // namespace

Family latentAttentionFamily() {
  return {
      .name = "gpu::LatentAttention",
      .summary = "Multi-head latent attention in its absorbed form, which decodes straight from "
                 "the compressed cache",
      .parameters = {"type"},
      .combinations = productTypes,
      .fields =
          FieldSpecs{
              field::number("batch", "Sequences").atLeast(1).byDefault(1),
              field::number("queries", "Of each sequence; a query sees no later key")
                  .atLeast(1)
                  .byDefault(1),
              field::number("keys", "Of each sequence, cached ones included")
                  .atLeast(1)
                  .forExample(1024),
              field::number("heads", "Of the queries").atLeast(1).forExample(16),
              field::number("latent", "Cached elements that serve as both key and value")
                  .atLeast(1)
                  .forExample(512),
              field::number("rope", "Cached elements of the key's rotary part").forExample(64),
              field::number("cacheBits", "Width of the cache; the type's if left out")
                  .between(1, 64)
                  .optional(),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = estimateLatentAttention,
  };
}

} // namespace vcost::gpu
