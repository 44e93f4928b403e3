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

void rejectUnjoined(const Vertex& v, double devices, double local) {
  v.reject("devices", fmt::format("is {}, but one link joins only {} of them (see the target's "
                                  "'linkDevices'); give the target 'networkBytesPerSecond'",
                                  devices, local));
}

} // namespace vcost::gpu
