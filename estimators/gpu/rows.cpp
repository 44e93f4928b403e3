// Each row goes to one SM, which passes over it several times.

#include "gpu/families.hpp"
#include "gpu/map.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

namespace vcost::gpu {
namespace {

struct RowsNumbers {
  double launchMicroseconds = 3;
  double elementCycles = 0.4; ///< Of an SM that has several rows under way.
  double latency = 2;         ///< A lone row's time, over what it costs among many.
  double heldShare = 0.06;    ///< What one row for each SM may fill of L2, and be read only once.
  double rereads = 1;         ///< How often longer rows are read again.
  double bandwidth = 0.8;
  double l2Share = 0.5;
};

constexpr auto kRowsSpecs = std::to_array<NumberSpec<RowsNumbers>>({
    {&RowsNumbers::launchMicroseconds, {"launchMicroseconds", 0.3, 100, 0.3}},
    {&RowsNumbers::elementCycles, {"elementCycles", 0.02, 5, 0.7}},
    {&RowsNumbers::latency, {"latency", 1, 8, 0.5}},
    {&RowsNumbers::heldShare, {"heldShare", 0.003, 1, 1}},
    {&RowsNumbers::rereads, {"rereads", 0.1, 4, 0.5}},
    {&RowsNumbers::bandwidth, {"bandwidth", 0.1, 0.93, 0.2, kByMemory}},
    {&RowsNumbers::l2Share, {"l2Share", 0.03, 1.5, 0.5}},
});
constexpr NumberSet<RowsNumbers> kSoftmax{"softmax", kRowsSpecs};
constexpr NumberSet<RowsNumbers> kLayerNorm{"layernorm", kRowsSpecs};
constexpr NumberSet<RowsNumbers> kRmsNorm{"rmsnorm", kRowsSpecs};

/// To combine what the threads of a row have summed.
constexpr double kRowCycles = 16;
/// Rows that are shorter than a warp share one.
constexpr double kWarpThreads = 32;

enum class RowsOp : std::uint8_t { Softmax, LayerNorm, RmsNorm, Reduce };

std::string_view spelling(RowsOp op) {
  constexpr std::array<std::string_view, 4> kNames{"softmax", "layernorm", "rmsnorm", "reduce"};
  return kNames.at(static_cast<std::size_t>(op));
}

const Tuning<RowsNumbers>& rowsTuning(const Target& target, RowsOp op) {
  if (op == RowsOp::Softmax) {
    return tuningOf<kSoftmax>(target);
  }
  return op == RowsOp::LayerNorm ? tuningOf<kLayerNorm>(target) : tuningOf<kRmsNorm>(target);
}

template <typename Real>
Estimate reduceRows(Vertices<Real>& v, const Target& target, RowsOp op, Element type) {
  const Real rows = v.number("rows").real();
  const Real columns = v.number("columns").real();
  const Whole<Real> elements = v.exact(v.number("rows") * v.number("columns"));
  const Real read = elements.real() * bytesOf(type);
  const Real bytes = numberOr(v, "bytes", op == RowsOp::Reduce ? read + read / columns : 2 * read);
  const Whole<Real> flops = isFloating(type) ? elements : Whole<Real>(0);
  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const Roofline<Real> roofline{flops.real() / card.fpuFlopsPerSecond(), bytes};
  const Real fused = fusedSeconds(v, card, type) +
                     doubleSeconds(card, type, elements.real(),
                                   Real(op == RowsOp::Softmax ? elements.real() : 0.0));
  if (op == RowsOp::Reduce) {
    kernel.doubtIf(true,
                   "no timings cover reductions, so they are priced as a pass over their data");
    return kernel.finish(passTime(card, kernel.use(tuningOf<kMap>(target)),
                                  elements.real() * kPlainCycles, bytes, fused),
                         roofline, flops);
  }

  const RowsNumbers& numbers = kernel.use(rowsTuning(target, op));
  const Real waves = rows / card.sms;
  const Real combining = kRowCycles * min(columns / kWarpThreads, 1.0);
  const Real busy =
      max(waves, numbers.latency) * (columns * numbers.elementCycles + combining) / card.clockHz;
  const Real rereads = numbers.rereads * (1 - shareThatFits(card.sms * read / rows,
                                                            numbers.heldShare * card.l2Bytes));
  // The first read is half of the traffic.
  const Real memory =
      MemoryUse{numbers.bandwidth, numbers.l2Share}.seconds(card, bytes) * (1 + rereads / 2);
  kernel.note("a row to an SM, in {:.2f} waves; each is read {:.1f} times", waves, 1 + rereads);
  return kernel.finish(Time<Real>{.launch = numbers.launchMicroseconds * kMicrosecond} +
                           working(busy + fused, memory, kStreamingOverlap),
                       roofline, flops);
}

Estimate estimateRows(const Vertex& vertex, const Target& target, RowsOp op, Element type) {
  return vectorised(vertex, [&](auto& v) { return reduceRows(v, target, op, type); });
}

} // namespace

Family rowsFamily() {
  using enum RowsOp;
  return {
      .name = "gpu::Rows",
      .summary = "A kernel that normalises each row, or reduces it to one element. It counts one "
                 "flop for each element",
      .parameters = {"op", "type"},
      .combinations = [] { return oneOf(Softmax, LayerNorm, RmsNorm, Reduce) * everyType(); },
      .fields = withFusedFields({
          field::number("rows", "Independent rows").atLeast(1).forExample(2048),
          field::number("columns", "Elements of each").atLeast(1).forExample(1024),
          field::number("bytes", "All that a fused group reads and writes; if left out, the "
                                 "op's operand and result in this type")
              .optional(),
      }),
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = estimateRows,
  };
}

} // namespace vcost::gpu
