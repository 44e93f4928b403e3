#pragma once

// What the models of all exchanges between cards share.

#include "gpu/kernel.hpp"

#include <cstdint>

namespace vcost::gpu {

inline constexpr double kMostDevicesTimed = 8;

/// What joins a card to others. It is a view of a Target.
struct Link {
  explicit Link(const Target& target);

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

/// The Likeness of exchanges.
[[nodiscard]] bool areLinkedAlike(const Target& a, const Target& b);

/// The devices of a collective, in domains that one link each joins.
struct Group {
  /// Throws BadField if `link` cannot join them.
  Group(const Vertex& v, const Link& link);

  [[nodiscard]] double domains() const { return std::ceil(devices / local); }
  /// How often two devices are doubled to those of a domain, as far as timings go.
  [[nodiscard]] double doublings() const {
    return std::log2(std::min(local, kMostDevicesTimed) / 2);
  }

  double devices;
  double local; ///< In each domain.
};

/// A server's own all-reduce within one domain, in which each device reads the others' buffers.
[[nodiscard]] Time customAllReduceTime(const Group& group, double bytes, const Target& target,
                                       Kernel& kernel);

enum class Routing : std::uint8_t { Dispatch, Combine };

/// Tokens go to their experts' devices, or come back. Each device sends `bytes`, some to itself.
[[nodiscard]] Time routingTime(const Group& group, Routing routing, double bytes,
                               const Target& target, Kernel& kernel);

} // namespace vcost::gpu
