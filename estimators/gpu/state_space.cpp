// Each head of each sequence keeps a matrix as its state. One token reads it, changes it and writes
// it back. More tokens go in chunks, each of which waits for the state that the last one left.

#include "gpu/families.hpp"
#include "gpu/kernel.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>

namespace vcost::gpu {
namespace {

struct StateStepNumbers {
  double launchMicroseconds = 4;
  double elementCycles = 0.33; ///< Of an SM, for each element of the state.
  double bandwidth = 0.84;
  double l2Share = 0.55;
};

constexpr auto kStateStepSpecs = std::to_array<NumberSpec<StateStepNumbers>>({
    {&StateStepNumbers::launchMicroseconds, {"launchMicroseconds", 0.5, 50, 0.4}},
    {&StateStepNumbers::elementCycles, {"elementCycles", 0.01, 5, 0.7}},
    {&StateStepNumbers::bandwidth, {"bandwidth", 0.1, 0.97, 0.2, kByMemory}},
    {&StateStepNumbers::l2Share, {"l2Share", 0.02, 1.5, 0.7}},
});
constexpr NumberSet<StateStepNumbers> kStateStep{"stateStep", kStateStepSpecs};

/// Cycles are for a state of kUsualState elements.
struct ChunkNumbers {
  double launchMicroseconds = 17;
  double chainCycles = 4000; ///< From one chunk of a head to the next.
  double chunkCycles = 7000; ///< What a chunk costs an SM among many.
  double headCycles = 8000;  ///< To start and to end a head.
  double passes = 7;         ///< Over the values, and what the kernels hand one another.
  double l2Share = 1.5;      ///< Above 1, since several passes find the same bytes there.
  double overlap = 2;
};

constexpr auto kChunkSpecs = std::to_array<NumberSpec<ChunkNumbers>>({
    {&ChunkNumbers::launchMicroseconds, {"launchMicroseconds", 1, 300, 0.5}},
    {&ChunkNumbers::chainCycles, {"chainCycles", 100, 60000, 0.7}},
    {&ChunkNumbers::chunkCycles, {"chunkCycles", 100, 100000, 0.3}},
    {&ChunkNumbers::headCycles, {"headCycles", 100, 200000, 0.7}},
    {&ChunkNumbers::passes, {"passes", 2, 60, 0.4}},
    {&ChunkNumbers::l2Share, {"l2Share", 0.1, 6, 0.7}},
    {&ChunkNumbers::overlap, {"overlap", 1, 8, 0.3}},
});
constexpr NumberSet<ChunkNumbers> kDeltaChunks{"deltaChunks", kChunkSpecs};
constexpr NumberSet<ChunkNumbers> kMambaChunks{"mambaChunks", kChunkSpecs};

constexpr double kUsualState = 128 * 128;
constexpr double kTokensOfChunk = 64;
constexpr double kChunkBandwidth = 0.85;
constexpr double kChunkMemoryOverlap = 2;
constexpr double kStateStepOverlap = 4;

enum class StateRule : std::uint8_t { Delta, Mamba2 };

std::string_view spelling(StateRule rule) { return rule == StateRule::Delta ? "delta" : "mamba2"; }

/// Sizes are of the whole batch.
struct Recurrence {
  double tokens; ///< Of each sequence.
  double heads;
  double stateOfHead; ///< In elements.
  double stateBytes;
  double valueBytes; ///< Of one token of each sequence, as are `keyBytes`.
  double keyBytes;   ///< With the queries.
  bool isCold;

  [[nodiscard]] double tokenBytes() const { return tokens * (2 * valueBytes + keyBytes); }
};

Time stepTime(const Recurrence& layer, const Target& target, Kernel& kernel) {
  const Card& card = kernel.card();
  const StateStepNumbers& numbers = kernel.use(tuningOf<kStateStep>(target));
  const double busy =
      layer.heads * layer.stateOfHead * numbers.elementCycles / (card.sms * card.clockHz);
  const double memory = 2 * MemoryUse{numbers.bandwidth, numbers.l2Share}.secondsBeyondL2(
                                card, layer.stateBytes, layer.isCold ? layer.stateBytes : 0);
  return Time{.launch = numbers.launchMicroseconds * kMicrosecond} +
         working(busy, memory, kStateStepOverlap);
}

Time chunkedTime(const Recurrence& layer, StateRule rule, const Target& target, Kernel& kernel) {
  const Card& card = kernel.card();
  const ChunkNumbers& numbers = kernel.use(
      rule == StateRule::Delta ? tuningOf<kDeltaChunks>(target) : tuningOf<kMambaChunks>(target));
  const double chunks = std::ceil(layer.tokens / kTokensOfChunk);
  const double waves = layer.heads / card.sms;
  const double cycles =
      overlapped(chunks * numbers.chainCycles,
                 waves * (chunks * numbers.chunkCycles + numbers.headCycles), numbers.overlap);
  const double bytes = layer.tokens * (numbers.passes * layer.valueBytes + layer.keyBytes);
  if (kernel.explanation() != nullptr) {
    kernel.explanation()->notes.push_back(fmt::format(
        "{} chunks of {} tokens, in {:.2f} waves of heads", chunks, kTokensOfChunk, waves));
  }
  const Time time =
      Time{.launch = numbers.launchMicroseconds * kMicrosecond} +
      working(cycles / card.clockHz * layer.stateOfHead / kUsualState,
              MemoryUse{kChunkBandwidth, numbers.l2Share}.secondsBeyondL2(card, bytes, 0),
              kChunkMemoryOverlap);
  Kernel trial = kernel.unexplained();
  return longerOf(time, stepTime(layer, target, trial));
}

Estimate stateSpace(const Vertex& v, const Target& target, StateRule rule, Element type) {
  const Count heads = v.number("batch") * v.number("heads");
  const Count stateOfHead = v.number("stateSize") * v.number("headSize");
  // Both rules add to the state and read it with the query. The delta rule first reads it with the
  // key.
  const Count products = rule == StateRule::Delta ? 3 : 2;
  const Count flops = 2 * products * v.number("tokens") * heads * stateOfHead;
  const double keyHeads =
      v.number("batch").real() * numberOr(v, "keyHeads", v.number("heads").real());
  const Recurrence layer{.tokens = v.number("tokens").real(),
                         .heads = heads.real(),
                         .stateOfHead = stateOfHead.real(),
                         .stateBytes =
                             heads.real() * stateOfHead.real() * v.number("stateBits").real() / 8,
                         .valueBytes = heads.real() * v.number("headSize").real() * bytesOf(type),
                         .keyBytes = 2 * keyHeads * v.number("stateSize").real() * bytesOf(type),
                         .isCold = v.boolean("coldState")};

  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const double peak = card.unitsFor(type).flopsPerSecond;
  const bool isStep = layer.tokens == 1;
  const Time time =
      isStep ? stepTime(layer, target, kernel) : chunkedTime(layer, rule, target, kernel);
  kernel.doubtIf(bitsOf(type) != 16, "timings cover only state-space layers of 16 bits");
  kernel.doubtIf(isStep && (rule != StateRule::Delta || v.number("stateBits") != 32),
                 "timings of a single token cover only the delta rule, with a state of 32 bits");
  const double state = layer.isCold ? layer.stateBytes : card.beyondL2(layer.stateBytes);
  return kernel.finish(time, {flops.real() / peak, 2 * state + card.beyondL2(layer.tokenBytes())},
                       flops);
}

} // namespace

Family stateSpaceFamily() {
  return {
      .name = "gpu::StateSpace",
      .summary = "The recurrence of a gated delta-rule or Mamba 2 layer, without its projections",
      .parameters = {"rule", "type"},
      .combinations = [] { return oneOf(StateRule::Delta, StateRule::Mamba2) * productTypes(); },
      .fields =
          FieldSpecs{
              field::number("batch", "Sequences").atLeast(1).byDefault(1),
              field::number("tokens", "Of each sequence").atLeast(1).forExample(128),
              field::number("heads", "Of the values, each with a state").atLeast(1).forExample(4),
              field::number("keyHeads", "Of the keys and queries, which are Mamba's groups; "
                                        "`heads` if left out")
                  .atLeast(1)
                  .optional(),
              field::number("stateSize", "Elements of a key").atLeast(1).forExample(128),
              field::number("headSize", "Elements of a value").atLeast(1).forExample(128),
              field::number("stateBits", "Width of the state as stored")
                  .between(1, 64)
                  .byDefault(32),
              field::boolean("coldState", "Whether the state is never in L2, as in a whole network")
                  .byDefault(false),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = stateSpace,
  };
}

} // namespace vcost::gpu
