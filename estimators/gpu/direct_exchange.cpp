// Servers have kernels of their own, in which each device reads or writes the others' memory
// directly. They need no ring, so they have few steps to wait for.

#include "gpu/link.hpp"

#include <array>

namespace vcost::gpu {
namespace {

struct CustomNumbers {
  double launchMicroseconds = 4;
  double peerMicroseconds = 0.2;       ///< To hear from each other device.
  double secondShotMicroseconds = 3.5; ///< To wait for them all once more.
  double oneShotBandwidth = 0.57;      ///< Shares of the link between two devices.
  double twoShotBandwidth = 0.42;
  double crowding = 1; ///< What doubling the devices multiplies those shares by.
};

constexpr auto kCustomSpecs = std::to_array<NumberSpec<CustomNumbers>>({
    {&CustomNumbers::launchMicroseconds, {"launchMicroseconds", 0.5, 100, 0.5}},
    {&CustomNumbers::peerMicroseconds, {"peerMicroseconds", 0.02, 20, 1.5}},
    {&CustomNumbers::secondShotMicroseconds, {"secondShotMicroseconds", 0.3, 100, 0.7}},
    {&CustomNumbers::oneShotBandwidth, {"oneShotBandwidth", 0.02, 1, 0.5}},
    {&CustomNumbers::twoShotBandwidth, {"twoShotBandwidth", 0.02, 1, 0.5}},
    {&CustomNumbers::crowding, {"crowding", 0.1, 1.4, 0.5}},
});
constexpr NumberSet<CustomNumbers> kCustomAllReduce{.name = "customAllReduce",
                                                    .specs = kCustomSpecs,
                                                    .isAlike = areLinkedAlike,
                                                    .dependsOnLink = true};

struct RoutingNumbers {
  double dispatchMicroseconds = 15;
  double combineMicroseconds = 15;
  double dispatchBandwidth = 0.55;
  double combineBandwidth = 0.55;
  double overlap = 1.3; ///< The sharpness with which sending hides behind the launch.
};

constexpr auto kRoutingSpecs = std::to_array<NumberSpec<RoutingNumbers>>({
    {&RoutingNumbers::dispatchMicroseconds, {"dispatchMicroseconds", 1, 200, 0.5}},
    {&RoutingNumbers::combineMicroseconds, {"combineMicroseconds", 1, 200, 0.5}},
    {&RoutingNumbers::dispatchBandwidth, {"dispatchBandwidth", 0.02, 1, 0.4}},
    {&RoutingNumbers::combineBandwidth, {"combineBandwidth", 0.02, 1, 0.4}},
    {&RoutingNumbers::overlap, {"overlap", 1, 4, 0.3}},
});
constexpr NumberSet<RoutingNumbers> kRouting{
    .name = "routing", .specs = kRoutingSpecs, .dependsOnLink = true};

struct RemoteRoutingNumbers {
  double networkMicroseconds = 8;
  double doublingMicroseconds = 3.5; ///< For each doubling of the hosts.
  double bandwidth = 0.9;
};

constexpr auto kRemoteRoutingSpecs = std::to_array<NumberSpec<RemoteRoutingNumbers>>({
    {&RemoteRoutingNumbers::networkMicroseconds, {"networkMicroseconds", 0.5, 200, 0.7}},
    {&RemoteRoutingNumbers::doublingMicroseconds, {"doublingMicroseconds", 0.1, 100, 0.7}},
    {&RemoteRoutingNumbers::bandwidth, {"bandwidth", 0.02, 1, 0.3}},
});
constexpr NumberSet<RemoteRoutingNumbers> kRemoteRouting{"remoteRouting", kRemoteRoutingSpecs};

} // namespace

Time customAllReduceTime(const Group& group, double bytes, const Target& target, Kernel& kernel) {
  const CustomNumbers& numbers = kernel.use(tuningOf<kCustomAllReduce>(target));
  const double peers = group.devices - 1;
  const auto sending = [&](double sent, double share) {
    return sent / (std::min(1.0, share * std::pow(numbers.crowding, group.doublings())) *
                   target.view<Link>().bytesPerSecondAmong(group.devices));
  };
  // In one shot, each device sums every whole buffer. In two, it sums a share and passes that on.
  const double oneShot = sending(peers * bytes, numbers.oneShotBandwidth);
  const double twoShots = numbers.secondShotMicroseconds * kMicrosecond +
                          sending(2 * peers * bytes / group.devices, numbers.twoShotBandwidth);
  return {.launch = numbers.launchMicroseconds * kMicrosecond,
          .link = peers * numbers.peerMicroseconds * kMicrosecond + std::min(oneShot, twoShots)};
}

Time routingTime(const Group& group, Routing routing, double bytes, const Target& target,
                 Kernel& kernel) {
  const Link& link = target.view<Link>();
  const double share = bytes / group.devices;
  double onNetwork = 0;
  if (group.domains() > 1) {
    const RemoteRoutingNumbers& remote = kernel.use(tuningOf<kRemoteRouting>(target));
    onNetwork =
        kMicrosecond * (remote.networkMicroseconds +
                        remote.doublingMicroseconds * std::log2(group.domains())) +
        share * (group.devices - group.local) / (remote.bandwidth * link.networkBytesPerSecond);
  }
  const RoutingNumbers& numbers = kernel.use(tuningOf<kRouting>(target));
  const auto [microseconds, bandwidth] =
      routing == Routing::Dispatch
          ? std::pair(numbers.dispatchMicroseconds, numbers.dispatchBandwidth)
          : std::pair(numbers.combineMicroseconds, numbers.combineBandwidth);
  const double launch = microseconds * kMicrosecond;
  const double onLink = group.local == 1 ? 0
                                         : share * (group.local - 1) /
                                               (bandwidth * link.bytesPerSecondAmong(group.local));
  return {.launch = launch,
          .link = std::max(overlapped(launch, onLink, numbers.overlap) - launch, onNetwork)};
}

} // namespace vcost::gpu
