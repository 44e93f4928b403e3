#include "gpu/decode.hpp"
#include "gpu/families.hpp"
#include "gpu/prefill.hpp"

namespace vcost::gpu {
namespace {

template <typename Real>
Time<Real> asPrefill(const Attention<Real>& attention, Kernel<Real>& kernel) {
  return outOfLine<Real>([&] { return prefillTime(attention, kernel); });
}

template <typename Real>
Time<Real> asDecode(const Attention<Real>& attention, Kernel<Real>& kernel) {
  return outOfLine<Real>([&] { return decodeTime(attention, kernel); });
}

template <typename Real>
Time<Real> blended(const Time<Real>& from, const Time<Real>& to, const Real& share) {
  return {.launch = between(from.launch, to.launch, share),
          .compute = between(from.compute, to.compute, share),
          .memory = between(from.memory, to.memory, share)};
}

/// Libraries pack a few queries into the rows of a decode kernel. That gains less and less over
/// `prefill`, until the queries of one head fill a block.
template <typename Real>
Time<Real> packedTime(const Attention<Real>& attention, const Time<Real>& prefill,
                      Kernel<Real>& trial) {
  constexpr double kShortestTimedPrompt = 16;
  const Time<Real> decode = asDecode(attention, trial);
  const Truth<Real> gains = decode.total() < prefill.total();
  if (!any(gains)) {
    return prefill;
  }
  const Real added = attention.queries - 1;
  const Time<Real> packed = blended(decode, prefill, added / (kBlock - 1));
  // A cache does not make the queries quicker than they were timed without one.
  Attention<Real> uncached = attention;
  uncached.keys = uncached.allKeys = attention.queries;
  uncached.mostKeys = min(attention.mostKeys, attention.queries);
  const Real timed = min(1.0, added / (min(attention.allKeys, kShortestTimedPrompt) - 1));
  const Time<Real> least = blended(decode, asPrefill(uncached, trial), timed);
  return select(gains, longerOf(packed, least), prefill);
}

template <typename Real>
Time<Real> attentionTime(const Attention<Real>& attention, Kernel<Real>& kernel) {
  if (kernel.branch(attention.queries == 1)) {
    return asDecode(attention, kernel);
  }
  const Real& keys = attention.allKeys;
  Time<Real> time = asPrefill(attention, kernel);
  const Truth<Real> hasCache = attention.queries < keys;
  if (!any(hasCache)) {
    return time;
  }
  Kernel<Real> trial = kernel.unexplained();
  if (const Truth<Real> areFew = hasCache && attention.queries < kBlock; any(areFew)) {
    const Time<Real> packed = packedTime(attention, time, trial);
    const Truth<Real> isPacked = areFew && packed.total() < time.total();
    time = select(isPacked, packed, time);
    kernel.noteIf(isPacked, "so few queries are packed as in decode, which is quicker");
  }
  // Several queries take no less than one. Where the timings say that a whole short prompt does,
  // the difference fades as queries are added.
  const Real one = asDecode(attention.withQueries(1), trial).total();
  if (const Truth<Real> beatsOne = hasCache && one > time.total(); any(beatsOne)) {
    const Real all = asPrefill(attention.withQueries(keys), trial).total();
    const Real least = one - max(0.0, one - all) * log2(attention.queries) / log2(keys);
    time.compute += select(beatsOne, max(0.0, least - time.total()), 0.0);
  }
  return time;
}

template <typename Real> Estimate attend(Vertices<Real>& v, const Target& target, Element type) {
  v.require(isMultiple(v.number("heads"),
                       v.number(v.has("kvHeads") ? FieldKey("kvHeads") : FieldKey("heads"))),
            "heads", "must be a multiple of 'kvHeads'");
  const bool isCausal = v.boolean("causal");
  const Real queries = v.number("queries").real();
  const Real keys = v.number("keys").real();
  v.require(!isCausal || queries <= keys, "keys", "must be at least 'queries' if 'causal'");
  const Real window = select(v.number("window") == 0, keys, min(keys, v.number("window").real()));

  Kernel kernel(v, target);
  const Real heads = v.number("heads").real();
  const Real headSize = v.number("headSize").real();
  const Attention<Real> attention{.batch = v.number("batch").real(),
                                  .queries = queries,
                                  .keys = min(keys, window + queries - 1),
                                  .allKeys = keys,
                                  .heads = heads,
                                  .kvHeads = numberOr(v, "kvHeads", heads),
                                  .headSize = headSize,
                                  .valueSize = numberOr(v, "valueSize", headSize),
                                  .mostKeys = window,
                                  .isMasked = isCausal,
                                  .writesCache =
                                      v.has("writesCache") ? v.boolean("writesCache") : isCausal,
                                  .activationBytes = bytesOf(type),
                                  .cacheBytes = settingOr(v, "cacheBits", bitsOf(type)) / 8,
                                  .extraBytes = v.number("extraBytes").real(),
                                  .flopsPerSecond = kernel.card().unitsFor(type).flopsPerSecond};
  const Truth<Real> isTimedF8 = type == Element::F8 && queries > 1 && !attention.isLatent();
  kernel.doubtIf((bitsOf(type) != 16 && !isTimedF8) ||
                     (attention.cacheBytes != 1 && attention.cacheBytes != bytesOf(type)),
                 "timings cover only attention in 16 bits or a prefill in f8, with a cache of that "
                 "width or of 8 bits");
  kernel.doubtIf(window < keys && (!isCausal || attention.isLatent()),
                 "timings cover a sliding window only in plain causal attention");
  kernel.doubtIf(queries > 1 && queries != keys,
                 "no timings cover attention from several queries to another number of keys");

  const Time<Real> time = attentionTime(attention, kernel);
  const Real flops =
      2 * attention.batch * heads * queries * attention.meanKeys(queries) * attention.width();
  return kernel.finish(time, {flops / attention.flopsPerSecond, attention.bytes()},
                       nearestWhole(flops));
}

Estimate estimateAttention(const Vertex& vertex, const Target& target, Element type) {
  return vectorised(vertex, [&](auto& v) { return attend(v, target, type); });
}

} // namespace

Family attentionFamily() {
  return {
      .name = "gpu::Attention",
      .summary = "Fused attention, as FlashAttention runs it. Masked positions count no flops",
      .parameters = {"type"},
      .combinations = productTypes,
      .fields =
          FieldSpecs{
              field::number("batch", "Sequences").atLeast(1).byDefault(1),
              field::number("queries", "Of each sequence").atLeast(1).forExample(512),
              field::number("keys", "Of each sequence, cached ones included")
                  .atLeast(1)
                  .forExample(512),
              field::number("heads", "Of the queries").atLeast(1).forExample(16),
              field::number("kvHeads", "Of the keys and values; `heads` if left out")
                  .atLeast(1)
                  .optional(),
              field::number("headSize", "Elements of a query or a key").atLeast(1).forExample(64),
              field::number("valueSize", "Elements of a value; `headSize` if left out")
                  .atLeast(1)
                  .optional(),
              field::boolean("causal", "Whether a query sees no later key; the last sees them all")
                  .byDefault(false),
              field::number("window", "The most keys that a query sees; 0 for no limit")
                  .byDefault(0),
              field::number("cacheBits", "Width of the keys and values; the type's if left out")
                  .between(1, 64)
                  .optional(),
              field::number("extraBytes", "What it must also read, such as a bias or a mask")
                  .byDefault(0),
              field::boolean("writesCache", "Whether the new keys and values are first copied to a "
                                            "cache; as `causal` if left out")
                  .optional(),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = estimateAttention,
  };
}

} // namespace vcost::gpu
