#pragma once

// What the steps of a program cost on one tile. The planner prices its candidates with these too.

#include "vcost/program.hpp"
#include "vcost/target.hpp"

#include <cmath>

namespace vcost::graph {

/// Before an exchange, all tiles wait for each other and set it up.
[[nodiscard]] inline Count exchangeOverhead(const IpuTarget& ipu) {
  return ipu.syncCycles + ipu.exchangeSetupCycles;
}

/// A compute set or a copy is launched on each tile by itself.
[[nodiscard]] inline Count launchOverhead(const IpuTarget& ipu) { return ipu.launchCycles; }

/// A tile sends and receives at the same time.
[[nodiscard]] inline Count transferCycles(const IpuTarget& ipu, Count sent, Count received,
                                          Count receivedJointly) {
  const Count incoming = received + ceilDiv(receivedJointly, ipu.tilesPerSharedExchangeBus);
  return ceilDiv(max(sent, incoming), ipu.exchangeBytesPerCycle);
}

[[nodiscard]] inline Count copyCycles(const IpuTarget& ipu, Count bytes, CopyPattern pattern) {
  if (pattern == CopyPattern::Contiguous) {
    return ceilDiv(bytes, ipu.memcpyBytesPerCycle);
  }
  const double perByte =
      pattern == CopyPattern::Gather ? ipu.gatherCyclesPerByte : ipu.transposeCyclesPerByte;
  return Count::floor(std::ceil(bytes.real() * perByte));
}

} // namespace vcost::graph
