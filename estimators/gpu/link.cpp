#include "gpu/link.hpp"

#include <fmt/core.h>

namespace vcost::gpu {

Link::Link(const Target& target)
    : bytesPerSecond(target.number("linkBytesPerSecond").value_or(0)),
      devices(target.number("linkDevices").value_or(kMostDevicesTimed)),
      networkBytesPerSecond(target.number("networkBytesPerSecond").value_or(0)),
      isMesh(target.text("linkTopology") == "mesh") {}

bool areLinkedAlike(const Target& a, const Target& b) {
  return a.view<Link>().isPcie() == b.view<Link>().isPcie();
}

Group::Group(const Vertex& v, const Link& link)
    : devices(v.number("devices").real()),
      local(std::min({link.devices, numberOr(v, "localDevices", devices),
                      std::ceil(devices / numberOr(v, "hosts", 1))})) {
  v.require(numberOr(v, "hosts", 1) <= devices, "hosts", "must be at most 'devices'");
  v.require(local == 1 || link.bytesPerSecond > 0, "devices",
            "is more than 1, but this card has no link; give the target 'linkBytesPerSecond'");
  if (domains() > 1 && link.networkBytesPerSecond == 0) {
    v.reject("devices", fmt::format("is {}, but one link joins only {} of them (see the target's "
                                    "'linkDevices'); give the target 'networkBytesPerSecond'",
                                    devices, local));
  }
}

} // namespace vcost::gpu
