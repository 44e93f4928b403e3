// The devices of a domain form a ring, and each sends its neighbour one share of the buffer in each
// step. The network is a second level, between the domains.

#include "gpu/direct_exchange.hpp"
#include "gpu/families.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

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

constexpr NumberSet<CollectiveNumbers> kCollective{.name = "collective",
                                                   .specs = kCollectiveSpecs,
                                                   .isAlike = areLinkedAlike,
                                                   .dependsOnLink = true};

struct NetworkNumbers {
  double stepMicroseconds = 10; ///< From one host to another.
  double bandwidth = 0.85;      ///< Usual for RDMA through one switch.
  double sendBandwidth = 0.75;  ///< A lone pair keeps fewer transfers in flight.
};

constexpr auto kNetworkSpecs = std::to_array<NumberSpec<NetworkNumbers>>({
    {&NetworkNumbers::stepMicroseconds, {"stepMicroseconds", 0.5, 200, 0.5}},
    {&NetworkNumbers::bandwidth, {"bandwidth", 0.02, 1, 0.3}},
    {&NetworkNumbers::sendBandwidth, {"sendBandwidth", 0.02, 1, 0.4}},
});
constexpr NumberSet<NetworkNumbers> kNetwork{"network", kNetworkSpecs};

enum class CollectiveOp : std::uint8_t {
  AllReduce,
  AllGather,
  ReduceScatter,
  AllToAll,
  Send,
  Dispatch,
  Combine
};

std::string_view spelling(CollectiveOp op) {
  constexpr std::array<std::string_view, 7> kNames{
      "all-reduce", "all-gather", "reduce-scatter", "all-to-all", "send", "dispatch", "combine"};
  return kNames.at(static_cast<std::size_t>(op));
}

/// What one device sends over one level, and in how many steps.
template <typename Real> struct Leg {
  Real bytes = 0;
  Real steps = 0;
};

template <typename Real> struct Route {
  Leg<Real> link;
  Leg<Real> network;
};

template <typename Real>
Route<Real> routeOf(const Group<Real>& group, CollectiveOp op, const Real& bytes) {
  const auto& [link, devices, local, domains, spansHosts] = group;
  // Between domains the library takes a tree, whose depth is the latency.
  const Real depth = spansHosts ? ceil(exactLog2(domains)) : 0.0;
  switch (op) {
  case CollectiveOp::AllReduce:
    // Each domain scatters its sum. Those who hold the same share reduce it, and the domain
    // gathers.
    return {{2 * bytes * (local - 1) / local, 2 * (local - 1)},
            {2 * bytes / local * (domains - 1) / domains, 2 * depth}};
  case CollectiveOp::AllGather:
  case CollectiveOp::ReduceScatter: {
    // One ring leaves each domain once, through the adapters of all its members.
    const Real sent = bytes * (devices - 1) / devices;
    return {{select(local == 1, 0.0, sent), local - 1}, {spansHosts ? sent / local : 0.0, depth}};
  }
  case CollectiveOp::Send: {
    const Real steps = select(devices == 1, 0.0, 1.0);
    const Leg<Real> leg{steps * bytes, steps};
    return spansHosts ? Route<Real>{{}, leg} : Route<Real>{leg, {}};
  }
  default: // Each share goes straight to its owner.
    return {{bytes * (local - 1) / devices, local - 1},
            {bytes * (devices - local) / devices, depth}};
  }
}

template <typename Real>
Time<Real> libraryTime(const Group<Real>& group, CollectiveOp op, const Route<Real>& route,
                       Kernel<Real>& kernel) {
  const Target& target = kernel.target();
  const Link& link = group.link;
  const bool isSend = op == CollectiveOp::Send;
  Real onNetwork = 0;
  Real latency = 0;
  if (group.spansHosts) {
    const NetworkNumbers& network = kernel.use(tuningOf<kNetwork>(target));
    onNetwork = route.network.bytes /
                (link.networkBytesPerSecond * (isSend ? network.sendBandwidth : network.bandwidth));
    latency = route.network.steps * network.stepMicroseconds * kMicrosecond;
  }
  const CollectiveNumbers& numbers = kernel.use(tuningOf<kCollective>(target));
  const Real share = min(1.0, numbers.bandwidth * (isSend ? 1.0 : group.crowded(numbers.crowding)) *
                                  (op == CollectiveOp::AllReduce ? numbers.allReduceGain : 1));
  const Real bytesPerSecond = share * link.bytesPerSecondAmong(isSend ? 2.0 : group.local);
  const Real onLink = select(route.link.bytes == 0, 0.0, route.link.bytes / bytesPerSecond);
  const bool needsNoRing = op >= CollectiveOp::AllToAll;
  latency += route.link.steps * numbers.stepMicroseconds * kMicrosecond *
             (needsNoRing ? numbers.directStep : 1);
  kernel.noteIf(onNetwork <= onLink,
                "each device sends {:.0f} bytes in {} steps, at up to {:.0f}% of the link's rate",
                route.link.bytes, route.link.steps + route.network.steps, 100 * share);
  kernel.noteIf(onNetwork > onLink, "each device sends {:.0f} bytes over the network, in {} steps",
                route.network.bytes, route.network.steps);
  // The two levels work on different pieces at once. A send has no pipeline to fill.
  const Real sending = max(onLink, onNetwork);
  const Real filling = isSend ? 0.0
                              : phasedIn(numbers.pipelineMicroseconds * kMicrosecond,
                                         numbers.smallSlowdown, sending);
  return {.launch = numbers.launchMicroseconds * kMicrosecond, .link = latency + sending + filling};
}

/// Servers hand large buffers from their own all-reduce to the library.
template <typename Real>
Time<Real> exchangeTime(const Group<Real>& group, CollectiveOp op, const Route<Real>& route,
                        const std::optional<Time<Real>>& own, Kernel<Real>& kernel) {
  const Time<Real> library = libraryTime(group, op, route, kernel);
  if (!own) {
    return library;
  }
  const Truth<Real> isQuicker = own->total() < library.total();
  kernel.noteIf(isQuicker, "the server's own kernel is quicker than that");
  return select(isQuicker, *own, library);
}

template <typename Real>
Estimate collective(Vertices<Real>& v, const Target& target, CollectiveOp op) {
  using enum CollectiveOp;
  Kernel kernel(v, target);
  const Link& link = target.view<Link>();
  const Group group(v, link);
  const Real bytes = v.number("bytes").real();
  const Route<Real> route = routeOf(group, op, bytes);
  const bool routes = op == Dispatch || op == Combine;
  // The kernels that route tokens need a link that is faster than PCIe.
  const bool routesDirectly = routes && !link.isPcie();
  const Truth<Real> isLinked = group.devices > 1 && !group.spansHosts;

  Time<Real> time;
  if (routesDirectly) {
    time = routingTime(group, op == Dispatch ? Routing::Dispatch : Routing::Combine, bytes, kernel);
    kernel.doubtIf(group.local != kMostDevicesTimed,
                   "timings cover only the routing of tokens among 8 devices of each host");
  } else {
    std::optional<Time<Real>> own;
    if (op == AllReduce && v.boolean("custom") && v.branch(isLinked)) {
      own = customAllReduceTime(group, bytes, kernel);
    }
    time = exchangeTime(group, op, route, own, kernel);
    kernel.doubtIf(group.spansHosts,
                   "networks differ, and the few timings of collectives cover only two hosts");
    kernel.doubtIf(group.devices == 1 || group.local > kMostDevicesTimed,
                   "timings cover only collectives of 2 to 8 devices on each link");
    kernel.doubtIf(isLinked && (routes || op == Send),
                   "no timings cover sends or the routing of tokens over this link");
  }
  kernel.doubtIf(link.isMesh && tuningOf<kCollective>(target).isOwn() &&
                     !holdsSet(target, kCollective.name),
                 kOtherLinkWarning);
  return kernel.finish(time, {.bytes = max(route.link.bytes, route.network.bytes)}, 0);
}

Estimate estimateCollective(const Vertex& vertex, const Target& target, CollectiveOp op) {
  return vectorised(vertex, [&](auto& v) { return collective(v, target, op); });
}

} // namespace

Family collectiveFamily() {
  using enum CollectiveOp;
  return {
      .name = "gpu::Collective",
      .summary =
          "An exchange between cards, over their link and beyond it the network, as NCCL runs it",
      .parameters = {"op"},
      .combinations =
          [] {
            return oneOf(AllReduce, AllGather, ReduceScatter, AllToAll, Send, Dispatch, Combine);
          },
      .fields =
          FieldSpecs{
              field::number("bytes", "The whole buffer: what all-gather gives each device, and "
                                     "what the others take from each, its own share included")
                  .forExample(1 << 20),
              field::number("devices", "That take part").atLeast(1).forExample(8),
              field::number(
                  "localDevices",
                  "Of those, how many share each link, if fewer than the target's linkDevices")
                  .atLeast(1)
                  .optional(),
              field::number("hosts", "Over how many links they are spread, with the network "
                                     "between; as few as hold them if left out")
                  .atLeast(1)
                  .optional(),
              field::boolean("custom",
                             "Whether an all-reduce within one link may use a server's own kernel")
                  .byDefault(false),
          },
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = estimateCollective,
  };
}

} // namespace vcost::gpu
