#pragma once

// Servers have kernels of their own, in which each device reads or writes the others' memory
// directly. They need no ring, so they have few steps to wait for.

#include "gpu/link.hpp"

#include <array>
#include <cstdint>
#include <utility>

namespace vcost::gpu {

struct CustomNumbers {
  double launchMicroseconds = 4;
  double peerMicroseconds = 0.2;       ///< To hear from each other device.
  double secondShotMicroseconds = 3.5; ///< To wait for them all once more.
  double oneShotBandwidth = 0.57;      ///< Shares of the link between two devices.
  double twoShotBandwidth = 0.42;
  double crowding = 1; ///< What doubling the devices multiplies those shares by.
};

inline constexpr auto kCustomSpecs = std::to_array<NumberSpec<CustomNumbers>>({
    {&CustomNumbers::launchMicroseconds, {"launchMicroseconds", 0.5, 100, 0.5}},
    {&CustomNumbers::peerMicroseconds, {"peerMicroseconds", 0.02, 20, 1.5}},
    {&CustomNumbers::secondShotMicroseconds, {"secondShotMicroseconds", 0.3, 100, 0.7}},
    {&CustomNumbers::oneShotBandwidth, {"oneShotBandwidth", 0.02, 1, 0.5}},
    {&CustomNumbers::twoShotBandwidth, {"twoShotBandwidth", 0.02, 1, 0.5}},
    {&CustomNumbers::crowding, {"crowding", 0.1, 1.4, 0.5}},
});
inline constexpr NumberSet<CustomNumbers> kCustomAllReduce{.name = "customAllReduce",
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

inline constexpr auto kRoutingSpecs = std::to_array<NumberSpec<RoutingNumbers>>({
    {&RoutingNumbers::dispatchMicroseconds, {"dispatchMicroseconds", 1, 200, 0.5}},
    {&RoutingNumbers::combineMicroseconds, {"combineMicroseconds", 1, 200, 0.5}},
    {&RoutingNumbers::dispatchBandwidth, {"dispatchBandwidth", 0.02, 1, 0.4}},
    {&RoutingNumbers::combineBandwidth, {"combineBandwidth", 0.02, 1, 0.4}},
    {&RoutingNumbers::overlap, {"overlap", 1, 4, 0.3}},
});
inline constexpr NumberSet<RoutingNumbers> kRouting{
    .name = "routing", .specs = kRoutingSpecs, .dependsOnLink = true};

struct RemoteRoutingNumbers {
  double networkMicroseconds = 8;
  double doublingMicroseconds = 3.5; ///< For each doubling of the hosts.
  double bandwidth = 0.9;
};

inline constexpr auto kRemoteRoutingSpecs = std::to_array<NumberSpec<RemoteRoutingNumbers>>({
    {&RemoteRoutingNumbers::networkMicroseconds, {"networkMicroseconds", 0.5, 200, 0.7}},
    {&RemoteRoutingNumbers::doublingMicroseconds, {"doublingMicroseconds", 0.1, 100, 0.7}},
    {&RemoteRoutingNumbers::bandwidth, {"bandwidth", 0.02, 1, 0.3}},
});
inline constexpr NumberSet<RemoteRoutingNumbers> kRemoteRouting{"remoteRouting",
                                                                kRemoteRoutingSpecs};

/// A server's own all-reduce within one domain, in which each device reads the others' buffers.
template <typename Real>
Time<Real> customAllReduceTime(const Group<Real>& group, const Real& bytes, Kernel<Real>& kernel) {
  const CustomNumbers& numbers = kernel.use(tuningOf<kCustomAllReduce>(kernel.target()));
  const Real peers = group.devices - 1;
  const Real crowded = group.crowded(numbers.crowding);
  const auto sending = [&](const Real& sent, double share) {
    return sent / (min(1.0, share * crowded) * group.link.bytesPerSecondAmong(group.devices));
  };
  // In one shot, each device sums every whole buffer. In two, it sums a share and passes that on.
  const Real oneShot = sending(peers * bytes, numbers.oneShotBandwidth);
  const Real twoShots = numbers.secondShotMicroseconds * kMicrosecond +
                        sending(2 * peers * bytes / group.devices, numbers.twoShotBandwidth);
  return {.launch = numbers.launchMicroseconds * kMicrosecond,
          .link = peers * numbers.peerMicroseconds * kMicrosecond + min(oneShot, twoShots)};
}

enum class Routing : std::uint8_t { Dispatch, Combine };

/// Tokens go to their experts' devices, or come back. Each device sends `bytes`, some to itself.
template <typename Real>
Time<Real> routingTime(const Group<Real>& group, Routing routing, const Real& bytes,
                       Kernel<Real>& kernel) {
  const Link& link = group.link;
  const Real share = bytes / group.devices;
  Real onNetwork = 0;
  if (group.spansHosts) {
    const RemoteRoutingNumbers& remote = kernel.use(tuningOf<kRemoteRouting>(kernel.target()));
    onNetwork =
        kMicrosecond *
            (remote.networkMicroseconds + remote.doublingMicroseconds * log2(group.domains)) +
        share * (group.devices - group.local) / (remote.bandwidth * link.networkBytesPerSecond);
  }
  const RoutingNumbers& numbers = kernel.use(tuningOf<kRouting>(kernel.target()));
  const auto [microseconds, bandwidth] =
      routing == Routing::Dispatch
          ? std::pair(numbers.dispatchMicroseconds, numbers.dispatchBandwidth)
          : std::pair(numbers.combineMicroseconds, numbers.combineBandwidth);
  const double launch = microseconds * kMicrosecond;
  const Real onLink =
      select(group.local == 1, 0.0,
             share * (group.local - 1) / (bandwidth * link.bytesPerSecondAmong(group.local)));
  return {.launch = launch,
          .link = max(overlapped(onLink, launch, numbers.overlap) - launch, onNetwork)};
}

} // namespace vcost::gpu
