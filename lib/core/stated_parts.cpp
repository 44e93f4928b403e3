#include "core/stated_parts.hpp"

#include "vcost/target.hpp"

namespace vcost {

Count launchCyclesOf(const Target& target) {
  return Count::round(1e-9 * target.number("launchNanoseconds").value_or(0) * target.clockHz());
}

Parts divideAmong(const StatedParts& stated, Count cycles, const Vertex& vertex,
                  const Target& target) {
  if (!stated.launch && !stated.compute && !stated.memory) {
    return {};
  }
  const Count launch =
      vertex.part("launch", min(cycles, stated.launch ? *stated.launch : launchCyclesOf(target)));
  const Count busy = cycles - launch;
  const Count waiting = min(minusOrZero(busy, stated.compute.value_or(0)),
                            stated.memory.value_or(stated.compute ? busy : Count()));
  Parts parts{.launch = launch};
  if (stated.compute || stated.memory) {
    static_cast<void>(vertex.part("compute", busy - waiting));
    parts.memory = vertex.part("memory", waiting);
  } else {
    static_cast<void>(vertex.part("the rest", busy));
  }
  if (vertex.parts() != nullptr) {
    *vertex.parts() = parts;
  }
  return parts;
}

} // namespace vcost
