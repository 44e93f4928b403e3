#include "machines/kernels/peaks.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model {

Peaks::Rates::Rates(const Target& target)
    : bytesPerSecond(target.number("memoryBytesPerSecond").value_or(0)),
      launchSeconds(1e-9 * target.number("launchNanoseconds").value_or(0)),
      linkBytesPerSecond(target.number("linkBytesPerSecond").value_or(0)),
      memoryBytes(Count::floor(target.number("memoryBytes").value_or(0))),
      onChipBytes(Count::floor(target.number("onChipBytes").value_or(0))) {}

Count Peaks::cyclesOf(double seconds) const { return Count::round(seconds * target_->clockHz()); }

Count Peaks::memoryCycles(Count bytes) const {
  const double rate = rates_->bytesPerSecond;
  return rate == 0 ? 0 : Count::floor(std::ceil(offChip(bytes).real() / rate * target_->clockHz()));
}

Count Peaks::computeCycles(Count flops, Element element) const {
  const double peak = target_->peakRate(element);
  return peak == 0 ? 0 : Count::floor(std::ceil(flops.real() / peak * target_->clockHz()));
}

Count Peaks::leastCycles(const Kernel& kernel) const {
  // A vector unit may take two halves at once.
  const Count ofProducts = computeCycles(kernel.flops / kernel.shortcut, kernel.element);
  return max(memoryCycles(kernel.bytes), max(ofProducts, vectorCycles(kernel.extra) / 2));
}

/// Each device must receive all but its own share, and to reduce, send as much as a whole buffer.
Count Peaks::leastCycles(const work::Collective& collective) const {
  using Kind = work::Collective::Kind;
  const double bytes = collective.bytes.real();
  const double devices = collective.devices.real();
  const double local = collective.localDevices != 0
                           ? collective.localDevices.real()
                           : std::min(devices, target_->number("linkDevices").value_or(devices));
  const auto cyclesAt = [&](double moved, double rate) {
    return rate == 0 ? 0 : cyclesOf(moved / rate);
  };
  const double onLink = bytes * (collective.kind == Kind::AllReduce ? 1 : 1 - (1 / devices));
  // The devices of a host share what it must receive, unless each needs something else.
  const double onNetwork =
      bytes * (1 - (local / devices)) / (collective.kind >= Kind::AllToAll ? 1 : local);
  return max(cyclesAt(local == devices ? onLink : 0, rates_->linkBytesPerSecond),
             cyclesAt(onNetwork, target_->number("networkBytesPerSecond").value_or(0)));
}

Count Peaks::ringCycles(const work::Collective& collective) const {
  const double rounds = collective.kind == work::Collective::Kind::AllReduce ? 2 : 1;
  const double sent = rounds * collective.bytes.real() * (1 - (1 / collective.devices.real()));
  return rates_->linkBytesPerSecond == 0 ? 0 : cyclesOf(sent / rates_->linkBytesPerSecond);
}

/// A vector unit's peak counts two flops for an operation, and a function takes about eight.
/// Without such units, none can be quicker than the matrix units.
Count Peaks::vectorCycles(const Extra& extra) const {
  const Element units = target_->peakRate(Element::Bool) == 0 ? Element::F16 : Element::Bool;
  return computeCycles(2 * (extra.flops + 8 * extra.functions), units);
}

void Peaks::addUntold(Launch& launch, const Extra& extra) const {
  if (extra.bytes + extra.flops + extra.functions != 0) {
    // Arithmetic fills the time in which it waited for memory.
    planner::Phases phases = launch.phases;
    const Count arithmetic = vectorCycles(extra);
    phases.exchange =
        (minusOrZero(phases.exchange, arithmetic) + memoryCycles(extra.bytes)).value();
    phases.compute = (phases.compute + arithmetic).value();
    retime(launch, phases);
  }
}

} // namespace vcost::model
