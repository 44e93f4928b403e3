// Each channel is filtered along the tokens. Its last few inputs are kept as a state.

#include "gpu/families.hpp"
#include "gpu/kernel.hpp"

#include <array>

namespace vcost::gpu {
namespace {

/// Cycles are an SM's, for a filter of kUsualTaps.
struct CausalConvNumbers {
  double stepMicroseconds = 1.8; ///< The launch of the kernel for one token,
  double stepCycles = 1.4;       ///< and what it spends on a channel, whose state it shifts.
  double launchMicroseconds = 3.3;
  double elementCycles = 0.39;
  double bandwidth = 0.75;
  double l2Share = 0.9;
};

constexpr auto kCausalConvSpecs = std::to_array<NumberSpec<CausalConvNumbers>>({
    {&CausalConvNumbers::stepMicroseconds, {"stepMicroseconds", 0.5, 50, 0.4}},
    {&CausalConvNumbers::stepCycles, {"stepCycles", 0.03, 20, 0.7}},
    {&CausalConvNumbers::launchMicroseconds, {"launchMicroseconds", 0.5, 100, 0.5}},
    {&CausalConvNumbers::elementCycles, {"elementCycles", 0.02, 5, 0.7}},
    {&CausalConvNumbers::bandwidth, {"bandwidth", 0.05, 0.97, 0.3, kByMemory}},
    {&CausalConvNumbers::l2Share, {"l2Share", 0.02, 2, 0.7}},
});
constexpr NumberSet<CausalConvNumbers> kCausalConv{"causalConv", kCausalConvSpecs};

constexpr double kUsualTaps = 4;
constexpr double kFilterOverlap = 4;

template <typename Real>
Estimate causalConv(Vertices<Real>& v, const Target& target, Element type) {
  const Whole<Real> allChannels = v.number("batch") * v.number("channels");
  const Whole<Real> flops = 2 * allChannels * v.number("tokens") * v.number("width");
  const Real channels = allChannels.real();
  const Real tokens = v.number("tokens").real();
  const Real taps = v.number("width").real();

  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const CausalConvNumbers& numbers = kernel.use(tuningOf<kCausalConv>(target));
  kernel.doubtIf(bitsOf(type) != 16 || taps != kUsualTaps,
                 "timings cover only causal convolutions of 16 bits and a width of 4");

  const Real state = 2 * channels * (taps - 1) * bytesOf(type);
  const Real bytes = 2 * channels * tokens * bytesOf(type) + state;
  const Real cold = v.boolean("coldState") ? state : 0.0;
  const Real cycles = max(numbers.stepCycles, tokens * numbers.elementCycles);
  const Real busy = channels * cycles * (taps / kUsualTaps) / (card.sms * card.clockHz);
  const Real memory =
      MemoryUse{numbers.bandwidth, numbers.l2Share}.secondsBeyondL2(card, bytes, cold);
  const Real launch = select(tokens == 1, numbers.stepMicroseconds, numbers.launchMicroseconds);
  return kernel.finish(
      Time<Real>{.launch = launch * kMicrosecond} + working(busy, memory, kFilterOverlap),
      {flops.real() / card.fpuFlopsPerSecond(), cold + beyondL2(card, bytes - cold)}, flops);
}

Estimate estimateCausalConv(const Vertex& vertex, const Target& target, Element type) {
  return vectorised(vertex, [&](auto& v) { return causalConv(v, target, type); });
}

} // namespace

Family causalConvFamily() {
  return {
      .name = "gpu::CausalConv",
      .summary = "The short depthwise convolution along the tokens that precedes a state-space "
                 "layer, with its activation",
      .parameters = {"type"},
      .combinations = productTypes,
      .fields =
          FieldSpecs{
              field::number("batch", "Sequences").atLeast(1).byDefault(1),
              field::number("tokens", "Of each sequence").atLeast(1).forExample(128),
              field::number("channels", "Elements of a token").atLeast(1).forExample(2048),
              field::number("width", "Tokens that the filter spans").atLeast(1).forExample(4),
              field::boolean("coldState", "Whether the state is never in L2, as in a whole network")
                  .byDefault(false),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = estimateCausalConv,
  };
}

} // namespace vcost::gpu
