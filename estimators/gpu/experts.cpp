// The rows are sorted by expert. Each expert that has any then multiplies them by its own matrices,
// and the results are summed for each token.

#include "gpu/families.hpp"
#include "gpu/kernel.hpp"

#include <array>

namespace vcost::gpu {
namespace {

struct ExpertNumbers {
  double launchMicroseconds = 22; ///< Of all the layer's kernels.
  double sortMicroseconds = 1;    ///< For each doubling of the tokens.
  double rate = 0.4;
  double paddingRows = 24; ///< What an expert's last tile leaves empty, on average.
  double tileColumns = 50; ///< Starting and ending a tile, as so much more `intermediate`.
  double stepCycles = 1;   ///< Latency for each element that a product sums over.
  double rowPasses = 2.2;  ///< Over the rows, to activate, quantise and weigh them.
  double tokenPasses = 7;  ///< Over the tokens, to gather and to sum them.
  double bandwidth = 0.83;
  double l2Share = 0.6;
  double overlap = 2.3;
};

constexpr auto kExpertSpecs = std::to_array<NumberSpec<ExpertNumbers>>({
    {&ExpertNumbers::launchMicroseconds, {"launchMicroseconds", 2, 200, 0.5}},
    {&ExpertNumbers::sortMicroseconds, {"sortMicroseconds", 0.05, 20, 1}},
    {&ExpertNumbers::rate, {"rate", 0.03, 1, 0.5}},
    {&ExpertNumbers::paddingRows, {"paddingRows", 1, 256, 0.7}},
    {&ExpertNumbers::tileColumns, {"tileColumns", 5, 2000, 0.8}},
    {&ExpertNumbers::stepCycles, {"stepCycles", 0.1, 50, 1}},
    {&ExpertNumbers::rowPasses, {"rowPasses", 0.2, 30, 0.6}},
    {&ExpertNumbers::tokenPasses, {"tokenPasses", 0.2, 50, 0.9}},
    {&ExpertNumbers::bandwidth, {"bandwidth", 0.1, 0.97, 0.15, kByMemory}},
    {&ExpertNumbers::l2Share, {"l2Share", 0.02, 1.5, 0.7}},
    {&ExpertNumbers::overlap, {"overlap", 1, 8, 0.4}},
});

void adaptExperts(ExpertNumbers& numbers, const Card& borrower) {
  if (borrower.hasHalvedMatrixUnits()) {
    numbers.rate = std::min(0.95, 2 * numbers.rate);
  }
}

constexpr NumberSet<ExpertNumbers> expertSet(std::string_view name) {
  return {.name = name, .specs = kExpertSpecs, .adapt = adaptExperts};
}

constexpr auto kExperts16 = expertSet("experts16");
constexpr auto kExperts16Widened = expertSet("experts16Widened");
constexpr auto kExperts8 = expertSet("experts8");
constexpr auto kExperts8Widened = expertSet("experts8Widened");
constexpr auto kExperts4 = expertSet("experts4");

const Tuning<ExpertNumbers>& expertTuning(const Target& target, double bits, double weightBits) {
  if (bits >= 16) {
    return weightBits < 16 ? tuningOf<kExperts16Widened>(target) : tuningOf<kExperts16>(target);
  }
  if (bits >= 8) {
    return weightBits < 8 ? tuningOf<kExperts8Widened>(target) : tuningOf<kExperts8>(target);
  }
  return tuningOf<kExperts4>(target);
}

template <typename Real>
Estimate expertLayer(Vertices<Real>& v, const Target& target, Element type) {
  v.require(v.number("active") <= v.number("experts"), "active", "must be at most 'experts'");
  v.require(v.number("active") <= v.number("rows"), "active", "must be at most 'rows'");
  const Count matrices = v.boolean("gated") ? 3 : 2;
  const Whole<Real> flops =
      2 * matrices * v.number("rows") * v.number("hidden") * v.number("intermediate");
  const Real tokens = v.number("tokens").real();
  const Real rows = v.number("rows").real();
  const Real active = v.number("active").real();
  const Real hidden = v.number("hidden").real();
  const Real intermediate = v.number("intermediate").real();
  const double bits = bitsOf(type);
  const double weightBits = settingOr(v, "weightBits", bits);

  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const auto [peak, areFpus] = card.unitsFor(type);
  const ExpertNumbers& numbers = kernel.use(expertTuning(target, bits, weightBits));
  kernel.doubtIf(bits > 16 || !isFloating(type) || (weightBits != bits && weightBits != 4),
                 "timings cover only experts of 16-, 8- and 4-bit floats, with weights of that "
                 "width or of 4 bits");
  kernel.doubtIf(matrices == 2, "no timings cover experts without a gate");

  const Real paddedRows = rows + (areFpus ? 0 : numbers.paddingRows) * active;
  const Real busy = 2 * matrices.real() * paddedRows * hidden *
                    (intermediate + numbers.tileColumns) / (peak * numbers.rate);
  const Real latency = (hidden + intermediate) * numbers.stepCycles / card.clockHz;
  const Real weights = matrices.real() * active * hidden * intermediate * weightBits / 8;
  const Real reading = MemoryUse{numbers.bandwidth, numbers.l2Share}.seconds(
      card, weights, v.boolean("coldWeights") ? weights : 0.0);
  // Narrow types take their tokens, and give them back, in 16 bits.
  const double width = max(2.0, bytesOf(type));
  const Real passes = width * (numbers.rowPasses * rows * (hidden + intermediate) +
                               numbers.tokenPasses * tokens * hidden);
  kernel.note("{} experts read {:.0f} bytes of weights, and their tiles hold {:.0f} rows for {}",
              active, weights, paddedRows, rows);
  const Time<Real> around{.launch = kMicrosecond * (numbers.launchMicroseconds +
                                                    numbers.sortMicroseconds * log2(tokens)),
                          .memory = passes / card.bytesPerSecond};
  return kernel.finish(around + working(hypotenuse(busy, latency), reading, numbers.overlap),
                       {flops.real() / peak, weights + 2 * width * tokens * hidden}, flops);
}

Estimate estimateExperts(const Vertex& vertex, const Target& target, Element type) {
  return vectorised(vertex, [&](auto& v) { return expertLayer(v, target, type); });
}

} // namespace

Family expertsFamily() {
  return {
      .name = "gpu::Experts",
      .summary = "One device's share of a mixture-of-experts layer, once its tokens are routed",
      .parameters = {"type"},
      .combinations = productTypes,
      .fields =
          FieldSpecs{
              field::number("tokens", "That enter the layer").atLeast(1).forExample(4),
              field::number("rows", "Pairs of a token and one of this device's experts")
                  .atLeast(1)
                  .forExample(8),
              field::number("experts", "That this device holds").atLeast(1).forExample(8),
              field::number("active", "Of those, how many get any row").atLeast(1).forExample(5),
              field::number("hidden", "Elements of a token").atLeast(1).forExample(2048),
              field::number("intermediate", "Width inside an expert, as far as this device has it")
                  .atLeast(1)
                  .forExample(512),
              field::number("weightBits", "Width of the weights as stored; the type's if left out")
                  .between(1, 64)
                  .optional(),
              field::boolean("gated",
                             "Whether an expert has a gate, and so three matrices, not two")
                  .byDefault(true),
              field::boolean("coldWeights",
                             "Whether the weights are never in L2, as in a whole network")
                  .byDefault(false),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = estimateExperts,
  };
}

} // namespace vcost::gpu
