#include "gpu/attention.hpp"

#include "gpu/families.hpp"

namespace vcost::gpu {
namespace {

/// The pairs of a query and a key that one head computes, when the last query sees the last key.
double causalPairs(double queries, double keys, double window) {
  // What queries that see 1, 2, ... `last` keys see in all, through the window.
  const auto upTo = [&](double last) {
    const double growing = std::min(last, window);
    return growing * (growing + 1) / 2 + (last - growing) * window;
  };
  return upTo(keys) - upTo(keys - queries);
}

Time between(const Time& from, const Time& to, double share) {
  return {.launch = std::lerp(from.launch, to.launch, share),
          .compute = std::lerp(from.compute, to.compute, share),
          .memory = std::lerp(from.memory, to.memory, share)};
}

/// Libraries pack a few queries into the rows of a decode kernel. That gains less and less over
/// `prefill`, until the queries of one head fill a block.
Time packedTime(const Attention& attention, const Time& prefill, const Target& target,
                Kernel& trial) {
  constexpr double kShortestTimedPrompt = 16;
  const Time decode = decodeTime(attention, target, trial);
  if (decode.total() >= prefill.total()) {
    return prefill;
  }
  const double added = attention.queries - 1;
  const Time packed = between(decode, prefill, added / (kBlock - 1));
  // A cache does not make the queries quicker than they were timed without one.
  Attention uncached = attention;
  uncached.keys = uncached.allKeys = attention.queries;
  uncached.mostKeys = std::min(attention.mostKeys, attention.queries);
  const double timed =
      std::min(1.0, added / (std::min(attention.allKeys, kShortestTimedPrompt) - 1));
  const Time least = between(decode, prefillTime(uncached, target, trial), timed);
  return longerOf(packed, least);
}

Time attentionTime(const Attention& attention, const Target& target, Kernel& kernel) {
  if (attention.queries == 1) {
    return decodeTime(attention, target, kernel);
  }
  const double keys = attention.allKeys;
  Time time = prefillTime(attention, target, kernel);
  if (attention.queries >= keys) {
    return time;
  }
  Kernel trial = kernel.unexplained();
  if (attention.queries < kBlock) {
    const Time packed = packedTime(attention, time, target, trial);
    if (packed.total() < time.total()) {
      time = packed;
      if (kernel.explanation() != nullptr) {
        kernel.explanation()->notes.emplace_back(
            "so few queries are packed as in decode, which is quicker");
      }
    }
  }
  // Several queries take no less than one. Where the timings say that a whole short prompt does,
  // the difference fades as queries are added.
  const double one = decodeTime(attention.withQueries(1), target, trial).total();
  if (one > time.total()) {
    const double all = prefillTime(attention.withQueries(keys), target, trial).total();
    const double least =
        one - std::max(0.0, one - all) * std::log(attention.queries) / std::log(keys);
    time.compute += std::max(0.0, least - time.total());
  }
  return time;
}

Estimate attend(const Vertex& v, const Target& target, Element type) {
  v.require(v.number("heads") % (v.has("kvHeads") ? v.number("kvHeads") : 1) == 0, "heads",
            "must be a multiple of 'kvHeads'");
  const bool isCausal = v.boolean("causal");
  const double queries = v.number("queries").real();
  const double keys = v.number("keys").real();
  v.require(!isCausal || queries <= keys, "keys", "must be at least 'queries' if 'causal'");
  const double window = v.number("window") == 0 ? keys : std::min(keys, v.number("window").real());

  Kernel kernel(v, target);
  const double heads = v.number("heads").real();
  const double headSize = v.number("headSize").real();
  const Attention attention{.batch = v.number("batch").real(),
                            .queries = queries,
                            .keys = std::min(keys, window + queries - 1),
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
                            .cacheBytes = numberOr(v, "cacheBits", bitsOf(type)) / 8,
                            .extraBytes = v.number("extraBytes").real(),
                            .flopsPerSecond = kernel.card().unitsFor(type).flopsPerSecond};
  const bool isTimedF8 = type == Element::F8 && queries > 1 && !attention.isLatent();
  kernel.doubtIf((bitsOf(type) != 16 && !isTimedF8) ||
                     (attention.cacheBytes != 1 && attention.cacheBytes != bytesOf(type)),
                 "timings cover only attention in 16 bits or a prefill in f8, with a cache of that "
                 "width or of 8 bits");
  kernel.doubtIf(window < keys && (!isCausal || attention.isLatent()),
                 "timings cover a sliding window only in plain causal attention");
  kernel.doubtIf(queries > 1 && queries != keys,
                 "no timings cover attention from several queries to another number of keys");

  const Time time = attentionTime(attention, target, kernel);
  const double flops =
      2 * attention.batch * heads * queries * attention.meanKeys(queries) * attention.width();
  return kernel.finish(time, {flops / attention.flopsPerSecond, attention.bytes()},
                       Count::round(flops));
}

} // namespace

double Attention::meanKeys(double rows) const {
  return isMasked ? std::max(1.0, causalPairs(rows, allKeys, mostKeys) / rows) : mostKeys;
}

Attention Attention::withQueries(double count) const {
  Attention other = *this;
  other.queries = count;
  other.keys = std::min(allKeys, mostKeys + count - 1);
  return other;
}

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
      .estimator = attend,
  };
}

} // namespace vcost::gpu
