// Each head of each sequence keeps a matrix as its state. One token reads it, changes it and writes
// it back. More tokens go in chunks, each of which waits for the state that the last one left.

#include "gpu/families.hpp"
#include "gpu/kernel.hpp"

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
template <typename Real> struct Recurrence {
  Real tokens; ///< Of each sequence.
  Real heads;
  Real stateOfHead; ///< In elements.
  Real stateBytes;
  Real valueBytes; ///< Of one token of each sequence, as are `keyBytes`.
  Real keyBytes;   ///< With the queries.
  bool isCold;

  [[nodiscard]] Real tokenBytes() const { return tokens * (2 * valueBytes + keyBytes); }
};

template <typename Real> Time<Real> stepTime(const Recurrence<Real>& layer, Kernel<Real>& kernel) {
  const Card& card = kernel.card();
  const StateStepNumbers& numbers = kernel.use(tuningOf<kStateStep>(kernel.target()));
  const Real busy =
      layer.heads * layer.stateOfHead * numbers.elementCycles / (card.sms * card.clockHz);
  const Real memory = 2 * MemoryUse{numbers.bandwidth, numbers.l2Share}.secondsBeyondL2(
                              card, layer.stateBytes, layer.isCold ? layer.stateBytes : 0.0);
  return Time<Real>{.launch = numbers.launchMicroseconds * kMicrosecond} +
         working(busy, memory, kStateStepOverlap);
}

template <typename Real>
Time<Real> chunkedTime(const Recurrence<Real>& layer, StateRule rule, Kernel<Real>& kernel) {
  const Card& card = kernel.card();
  const ChunkNumbers& numbers =
      kernel.use(rule == StateRule::Delta ? tuningOf<kDeltaChunks>(kernel.target())
                                          : tuningOf<kMambaChunks>(kernel.target()));
  const Real chunks = ceil(layer.tokens / kTokensOfChunk);
  const Real waves = layer.heads / card.sms;
  const Real cycles =
      overlapped(chunks * numbers.chainCycles,
                 waves * (chunks * numbers.chunkCycles + numbers.headCycles), numbers.overlap);
  const Real bytes = layer.tokens * (numbers.passes * layer.valueBytes + layer.keyBytes);
  kernel.note("{} chunks of {} tokens, in {:.2f} waves of heads", chunks, kTokensOfChunk, waves);
  const Time<Real> time =
      Time<Real>{.launch = numbers.launchMicroseconds * kMicrosecond} +
      working(cycles / card.clockHz * layer.stateOfHead / kUsualState,
              MemoryUse{kChunkBandwidth, numbers.l2Share}.secondsBeyondL2(card, bytes, 0),
              kChunkMemoryOverlap);
  Kernel<Real> trial = kernel.unexplained();
  return longerOf(time, stepTime(layer, trial));
}

template <typename Real>
Estimate stateSpace(Vertices<Real>& v, const Target& target, StateRule rule, Element type) {
  const Whole<Real> heads = v.number("batch") * v.number("heads");
  const Whole<Real> stateOfHead = v.number("stateSize") * v.number("headSize");
  // Both rules add to the state and read it with the query. The delta rule first reads it with the
  // key.
  const Count products = rule == StateRule::Delta ? 3 : 2;
  const Whole<Real> flops = 2 * products * v.number("tokens") * heads * stateOfHead;
  const Real keyHeads =
      v.number("batch").real() * numberOr(v, "keyHeads", v.number("heads").real());
  const Recurrence<Real> layer{
      .tokens = v.number("tokens").real(),
      .heads = heads.real(),
      .stateOfHead = stateOfHead.real(),
      .stateBytes = heads.real() * stateOfHead.real() * v.number("stateBits").real() / 8,
      .valueBytes = heads.real() * v.number("headSize").real() * bytesOf(type),
      .keyBytes = 2 * keyHeads * v.number("stateSize").real() * bytesOf(type),
      .isCold = v.boolean("coldState")};

  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const double peak = card.unitsFor(type).flopsPerSecond;
  const bool isStep = v.branch(layer.tokens == 1);
  const Time<Real> time = isStep ? stepTime(layer, kernel) : chunkedTime(layer, rule, kernel);
  kernel.doubtIf(bitsOf(type) != 16, "timings cover only state-space layers of 16 bits");
  kernel.doubtIf(isStep && (rule != StateRule::Delta || v.number("stateBits") != 32),
                 "timings of a single token cover only the delta rule, with a state of 32 bits");
  const Real state = layer.isCold ? layer.stateBytes : beyondL2(card, layer.stateBytes);
  return kernel.finish(time, {flops.real() / peak, 2 * state + beyondL2(card, layer.tokenBytes())},
                       flops);
}

Estimate estimateStateSpace(const Vertex& vertex, const Target& target, StateRule rule,
                            Element type) {
  return vectorised(vertex, [&](auto& v) { return stateSpace(v, target, rule, type); });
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
      .estimator = estimateStateSpace,
  };
}

} // namespace vcost::gpu
