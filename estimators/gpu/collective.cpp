// The devices form a ring, and each sends its neighbour one share of the buffer in each step.

#include "gpu/families.hpp"
#include "gpu/kernel.hpp"

#include <fmt/core.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace vcost::gpu {
namespace {

struct CollectiveNumbers {
  double launchMicroseconds = 7;
  double stepMicroseconds = 1;
  double directStep = 0.7;     ///< A step of all-to-all, which needs no ring, over one of a ring.
  double bandwidth = 0.6;      ///< Share of the link between two devices.
  double crowding = 1;         ///< What doubling the devices multiplies that share by.
  double allReduceGain = 1.05; ///< And what the longer pipeline of all-reduce does.
  double pipelineMicroseconds = 25; ///< To fill the pipeline of a large transfer.
  double smallSlowdown = 1.5; ///< What a small one, sent without a pipeline, takes in addition.
};

constexpr auto kCollectiveSpecs = std::to_array<NumberSpec<CollectiveNumbers>>({
    {&CollectiveNumbers::launchMicroseconds, {"launchMicroseconds", 0.5, 200, 0.5}},
    {&CollectiveNumbers::stepMicroseconds, {"stepMicroseconds", 0.05, 50, 0.5}},
    {&CollectiveNumbers::directStep, {"directStep", 0.05, 2, 0.7}},
    {&CollectiveNumbers::bandwidth, {"bandwidth", 0.02, 1, 0.4}},
    {&CollectiveNumbers::crowding, {"crowding", 0.1, 1.3, 0.5}},
    {&CollectiveNumbers::allReduceGain, {"allReduceGain", 0.6, 1.6, 0.2}},
    {&CollectiveNumbers::pipelineMicroseconds, {"pipelineMicroseconds", 1, 300, 1}},
    {&CollectiveNumbers::smallSlowdown, {"smallSlowdown", 0.1, 10, 0.7}},
});

constexpr double kUsualLinkDevices = 8;

/// What joins a card to others. It is a view of a Target.
struct Link {
  explicit Link(const Target& target)
      : bytesPerSecond(target.number("linkBytesPerSecond").value_or(0)),
        devices(target.number("linkDevices").value_or(kUsualLinkDevices)) {}

  /// PCIe is slower than any switched link, and its devices contend for the host's bridges.
  [[nodiscard]] bool isPcie() const { return bytesPerSecond < 100e9; }

  double bytesPerSecond;
  double devices;
};

bool areLinkedAlike(const Target& a, const Target& b) {
  return a.view<Link>().isPcie() == b.view<Link>().isPcie();
}

constexpr NumberSet<CollectiveNumbers> kCollective{
    .name = "collective", .specs = kCollectiveSpecs, .isAlike = areLinkedAlike};

constexpr double kMostDevicesTimed = 8;

enum class CollectiveOp : std::uint8_t { AllReduce, AllGather, ReduceScatter, AllToAll };

std::string_view spelling(CollectiveOp op) {
  constexpr std::array<std::string_view, 4> kNames{"all-reduce", "all-gather", "reduce-scatter",
                                                   "all-to-all"};
  return kNames.at(static_cast<std::size_t>(op));
}

void checkJoins(const Vertex& v, const Link& link, double devices) {
  v.require(devices == 1 || link.bytesPerSecond > 0, "devices",
            "is more than 1, but this card has no link; give the target 'linkBytesPerSecond'");
  if (devices > link.devices) {
    v.reject("devices", fmt::format("is {}, but this card's link joins at most {} (the target's "
                                    "'linkDevices')",
                                    devices, link.devices));
  }
}

Estimate collective(const Vertex& v, const Target& target, CollectiveOp op) {
  Kernel kernel(v, target);
  const Link& link = target.view<Link>();
  const double devices = v.number("devices").real();
  checkJoins(v, link, devices);
  const CollectiveNumbers& numbers = kernel.use(tuningOf<kCollective>(target));
  kernel.doubtIf(devices == 1 || devices > kMostDevicesTimed,
                 "timings cover only collectives of 2 to 8 devices");

  // All-reduce is a reduce-scatter and then an all-gather.
  const bool isAllReduce = op == CollectiveOp::AllReduce;
  const double steps = (devices - 1) * (isAllReduce ? 2 : 1);
  const double sent = steps * v.number("bytes").real() / devices;
  const double doublings = std::log2(std::min(devices, kMostDevicesTimed) / 2);
  const double share = std::min(1.0, numbers.bandwidth * std::pow(numbers.crowding, doublings) *
                                         (isAllReduce ? numbers.allReduceGain : 1));
  const double sending = sent == 0 ? 0 : sent / (share * link.bytesPerSecond);
  const double step = numbers.stepMicroseconds * kMicrosecond *
                      (op == CollectiveOp::AllToAll ? numbers.directStep : 1);
  if (v.explanation() != nullptr) {
    v.explanation()->notes.push_back(fmt::format(
        "each device sends {:.0f} bytes in {} steps, at up to {:.0f}% of the link's rate", sent,
        steps, 100 * share));
  }
  const double filling =
      phasedIn(numbers.pipelineMicroseconds * kMicrosecond, numbers.smallSlowdown, sending);
  return kernel.finish({.launch = numbers.launchMicroseconds * kMicrosecond,
                        .link = steps * step + sending + filling},
                       {.bytes = sent}, 0);
}

} // namespace

Family collectiveFamily() {
  using enum CollectiveOp;
  return {
      .name = "gpu::Collective",
      .summary = "An exchange between the cards that one link joins, as NCCL runs it",
      .parameters = {"op"},
      .combinations = [] { return oneOf(AllReduce, AllGather, ReduceScatter, AllToAll); },
      .fields =
          FieldSpecs{
              field::number("bytes", "The whole buffer: what all-gather gives each device, and "
                                     "what the others take from each")
                  .forExample(1 << 20),
              field::number("devices", "That take part").atLeast(1).forExample(8),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = collective,
  };
}

} // namespace vcost::gpu
