// The devices form a ring, and each sends its neighbour one share of the buffer in each step.

#include "gpu/families.hpp"
#include "gpu/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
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
/// No timings cover the network. These are usual for RDMA through one switch.
constexpr double kNetworkShare = 0.85;
constexpr double kNetworkStep = 5 * kMicrosecond;

/// What joins a card to others. It is a view of a Target.
struct Link {
  explicit Link(const Target& target)
      : bytesPerSecond(target.number("linkBytesPerSecond").value_or(0)),
        devices(target.number("linkDevices").value_or(kUsualLinkDevices)),
        networkBytesPerSecond(target.number("networkBytesPerSecond").value_or(0)),
        isMesh(target.text("linkTopology") == "mesh") {}

  /// PCIe is slower than any NVLink, and its devices contend for the host's bridges.
  [[nodiscard]] bool isPcie() const { return bytesPerSecond < 75e9; }
  /// In a mesh, the lanes to the devices that take no part are idle.
  [[nodiscard]] double bytesPerSecondAmong(double members) const {
    return isMesh ? bytesPerSecond * (members - 1) / (devices - 1) : bytesPerSecond;
  }

  double bytesPerSecond;
  double devices;
  double networkBytesPerSecond;
  bool isMesh;
};

bool areLinkedAlike(const Target& a, const Target& b) {
  return a.view<Link>().isPcie() == b.view<Link>().isPcie();
}

constexpr NumberSet<CollectiveNumbers> kCollective{.name = "collective",
                                                   .specs = kCollectiveSpecs,
                                                   .isAlike = areLinkedAlike,
                                                   .dependsOnLink = true};

constexpr double kMostDevicesTimed = 8;

enum class CollectiveOp : std::uint8_t { AllReduce, AllGather, ReduceScatter, AllToAll };

std::string_view spelling(CollectiveOp op) {
  constexpr std::array<std::string_view, 4> kNames{"all-reduce", "all-gather", "reduce-scatter",
                                                   "all-to-all"};
  return kNames.at(static_cast<std::size_t>(op));
}

/// The devices of a collective, in domains that one link each joins.
struct Group {
  double devices;
  double local; ///< In each domain.

  [[nodiscard]] double domains() const { return std::ceil(devices / local); }
};

Group groupOf(const Vertex& v, const Link& link) {
  const double devices = v.number("devices").real();
  const Group group{devices,
                    std::min({devices, link.devices, numberOr(v, "localDevices", devices)})};
  v.require(group.local == 1 || link.bytesPerSecond > 0, "devices",
            "is more than 1, but this card has no link; give the target 'linkBytesPerSecond'");
  if (group.domains() > 1 && link.networkBytesPerSecond == 0) {
    v.reject("devices", fmt::format("is {}, but one link joins only {} of them (see the target's "
                                    "'linkDevices'); give the target 'networkBytesPerSecond'",
                                    devices, group.local));
  }
  return group;
}

/// `sent` is what each device sends in all.
double networkSeconds(const Group& group, const Link& link, CollectiveOp op, double sent) {
  if (group.domains() == 1) {
    return 0;
  }
  // A ring leaves each domain once, through the adapters of all its members. All-to-all sends each
  // share straight to its owner.
  const double crossing = op == CollectiveOp::AllToAll
                              ? sent * (group.devices - group.local) / (group.devices - 1)
                              : sent / group.local;
  return crossing / (kNetworkShare * link.networkBytesPerSecond);
}

Estimate collective(const Vertex& v, const Target& target, CollectiveOp op) {
  Kernel kernel(v, target);
  const Link& link = target.view<Link>();
  const Group group = groupOf(v, link);
  const auto [devices, local] = group;
  const Tuning<CollectiveNumbers>& tuning = tuningOf<kCollective>(target);
  const CollectiveNumbers& numbers = kernel.use(tuning);
  kernel.doubtIf(link.isMesh && tuning.isOwn() && !holdsSet(target, kCollective.name),
                 kOtherLinkWarning);
  kernel.doubtIf(devices == 1 || devices > kMostDevicesTimed || group.domains() > 1,
                 "timings cover only collectives of 2 to 8 devices that one link joins");

  // All-reduce is a reduce-scatter and then an all-gather.
  const bool isAllReduce = op == CollectiveOp::AllReduce;
  const double rounds = isAllReduce ? 2 : 1;
  const double sent = rounds * (devices - 1) * v.number("bytes").real() / devices;
  const double doublings = std::log2(std::min(local, kMostDevicesTimed) / 2);
  const double share = std::min(1.0, numbers.bandwidth * std::pow(numbers.crowding, doublings) *
                                         (isAllReduce ? numbers.allReduceGain : 1));
  const double sentOnLink =
      op == CollectiveOp::AllToAll ? (local - 1) * v.number("bytes").real() / devices : sent;
  const double onLink = local == 1 ? 0 : sentOnLink / (share * link.bytesPerSecondAmong(local));
  const double onNetwork = networkSeconds(group, link, op, sent);
  const double sending = std::max(onLink, onNetwork);

  // Between domains the library takes a tree, whose depth is the latency.
  const double steps = rounds * (local - 1);
  const double networkSteps = rounds * std::ceil(std::log2(group.domains()));
  const double step = numbers.stepMicroseconds * kMicrosecond *
                      (op == CollectiveOp::AllToAll ? numbers.directStep : 1);
  if (v.explanation() != nullptr) {
    const bool waitsForNetwork = onNetwork > onLink;
    v.explanation()->notes.push_back(
        fmt::format("each device sends {:.0f} bytes in {} steps, at up to {:.0f}% of the {}'s rate",
                    sent, steps + networkSteps, 100 * (waitsForNetwork ? kNetworkShare : share),
                    waitsForNetwork ? "network" : "link"));
  }
  const double filling =
      phasedIn(numbers.pipelineMicroseconds * kMicrosecond, numbers.smallSlowdown, sending);
  return kernel.finish({.launch = numbers.launchMicroseconds * kMicrosecond,
                        .link = steps * step + networkSteps * kNetworkStep + sending + filling},
                       {.bytes = sent}, 0);
}

} // namespace

Family collectiveFamily() {
  using enum CollectiveOp;
  return {
      .name = "gpu::Collective",
      .summary =
          "An exchange between cards, over their link and beyond it the network, as NCCL runs it",
      .parameters = {"op"},
      .combinations = [] { return oneOf(AllReduce, AllGather, ReduceScatter, AllToAll); },
      .fields =
          FieldSpecs{
              field::number("bytes", "The whole buffer: what all-gather gives each device, and "
                                     "what the others take from each")
                  .forExample(1 << 20),
              field::number("devices", "That take part").atLeast(1).forExample(8),
              field::number(
                  "localDevices",
                  "Of those, how many share each link, if fewer than the target's linkDevices")
                  .atLeast(1)
                  .optional(),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = collective,
  };
}

} // namespace vcost::gpu
