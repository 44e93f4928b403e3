#pragma once

// What the models of all exchanges between cards share.

#include "gpu/kernel.hpp"

namespace vcost::gpu {

inline constexpr double kMostDevicesTimed = 8;

/// What joins a card to others. It is a view of a Target.
struct Link {
  explicit Link(const Target& target);

  /// PCIe is slower than any NVLink, and its devices contend for the host's bridges.
  [[nodiscard]] bool isPcie() const { return bytesPerSecond < 75e9; }
  /// In a mesh, the lanes to the devices that take no part are idle.
  template <typename Real> [[nodiscard]] Real bytesPerSecondAmong(const Real& members) const {
    return isMesh ? bytesPerSecond * (members - 1) / (devices - 1) : bytesPerSecond;
  }

  double bytesPerSecond;
  double devices;
  double networkBytesPerSecond;
  bool isMesh;
};

/// The Likeness of exchanges.
[[nodiscard]] bool areLinkedAlike(const Target& a, const Target& b);

[[noreturn, gnu::cold]] void rejectUnjoined(const Vertex& v, double devices, double local);

/// The devices of a collective, in domains that one link each joins.
template <typename Real> struct Group {
  /// Throws BadField if the link cannot join them.
  Group(Vertices<Real>& v, const Link& joining)
      : link(joining), devices(v.number("devices").real()),
        local(min(min(link.devices, numberOr(v, "localDevices", devices)),
                  ceil(devices / numberOr(v, "hosts", 1)))),
        domains(ceil(devices / local)), spansHosts(v.branch(domains > 1)) {
    v.require(numberOr(v, "hosts", 1) <= devices, "hosts", "must be at most 'devices'");
    v.require(local == 1 || link.bytesPerSecond > 0, "devices",
              "is more than 1, but this card has no link; give the target 'linkBytesPerSecond'");
    v.demand(!spansHosts || link.networkBytesPerSecond != 0,
             [&] { rejectUnjoined(v.vertex(), loneValue(devices), loneValue(local)); });
  }

  /// What a share of the link is multiplied by, if each doubling from two devices to those of a
  /// domain multiplies it by `crowding`, as far as timings go.
  [[nodiscard]] Real crowded(double crowding) const {
    return pow(crowding, log2(min(local, kMostDevicesTimed) / 2));
  }

  const Link& link;
  Real devices;
  Real local; ///< In each domain.
  Real domains;
  bool spansHosts;
};

} // namespace vcost::gpu
