#include "vcost/roofline.hpp"

#include "core/stated_parts.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vcost {
namespace {

[[noreturn]] void rejectMissingKey(const Target& target, const std::string& key) {
  throw Error(ErrorCode::BadTarget, fmt::format("the target {} has no '{}'", target.name(), key),
              key);
}

double rateOf(const Target& target, const std::string& key) {
  const double rate = target.number(key).value_or(0);
  if (rate == 0) {
    rejectMissingKey(target, key);
  }
  return rate;
}

Estimate rooflineKernel(const Vertex& v, const Target& target, Element type) {
  const auto cyclesFor = [&](Count amount, double perSecond) {
    return amount == 0 ? 0 : Count::floor(std::ceil(amount.real() / perSecond * target.clockHz()));
  };
  const Count flops = v.number("flops");
  const Count memory = cyclesFor(v.number("bytes"), rateOf(target, "memoryBytesPerSecond"));
  if (flops != 0 && target.peakRate(type) == 0) {
    rejectMissingKey(target, fmt::format("matrixFlopsPerSecond.{}", spelling(type)));
  }
  const Count compute = v.part("compute", cyclesFor(flops, target.peakRate(type)));
  return {.cycles = v.part("launch", launchCyclesOf(target)) + compute +
                    v.part("memory", minusOrZero(memory, compute)),
          .flops = flops};
}

/// In each round, each device sends all but its own share of the buffer. If the ring spans several
/// links, the devices of each link divide the traffic over the network among them.
Estimate ring(const Vertex& v, const Target& target) {
  const double devices = v.number("devices").real();
  const double local =
      std::min({devices, target.number("linkDevices").value_or(devices),
                v.has("localDevices") ? v.number("localDevices").real() : devices});
  const double sent = (v.number("rounds") * v.number("bytes")).real() * (1 - 1 / devices);
  const bool leavesLink = local < devices;
  const double onLink = leavesLink && local == 1 ? 0 : sent / rateOf(target, "linkBytesPerSecond");
  const double onNetwork = leavesLink ? sent / local / rateOf(target, "networkBytesPerSecond") : 0;
  return {.cycles = v.part("launch", launchCyclesOf(target)) +
                    v.part("link", Count::round(std::max(onLink, onNetwork) * target.clockHz()))};
}

Estimate hostCopy(const Vertex& v, const Target& target) {
  const double seconds = v.number("bytes").real() / rateOf(target, "hostBytesPerSecond");
  return {.cycles = v.part("launch", launchCyclesOf(target)) +
                    v.part("link", Count::round(seconds * target.clockHz()))};
}

Combinations everyElement() {
  Combinations types;
  for (int type = 0; type <= static_cast<int>(Element::F64); ++type) {
    types += only(static_cast<Element>(type));
  }
  return types;
}

} // namespace

void addRoofline(Registry& registry) {
  registry.addModule("roofline", Generation{3}, [](Registry& module) {
    module.add(
        {.name = "roofline::Kernel",
         .summary = "A launch, and then arithmetic at the peak for the type or bytes at the "
                    "memory's bandwidth, whichever takes longer",
         .parameters = {"type"},
         .combinations = everyElement,
         .fields =
             FieldSpecs{field::number("flops", "Of its products").byDefault(0),
                        field::number("bytes", "All that it reads and writes").forExample(1 << 20)},
         .runsOn = RunsOn::Device,
         .estimator = rooflineKernel});
    module.add(
        {.name = "roofline::Ring",
         .summary =
             "A collective over a ring of devices, at the full rate of the link or the network",
         .fields =
             FieldSpecs{
                 field::number("bytes", "The whole buffer").forExample(1 << 20),
                 field::number("devices", "That take part").atLeast(1).forExample(8),
                 field::number("rounds", "Two for all-reduce, which reduces and then gathers")
                     .byDefault(1),
                 field::number(
                     "localDevices",
                     "Of those, how many share each link, if fewer than the target's linkDevices")
                     .atLeast(1)
                     .optional()},
         .runsOn = RunsOn::Device,
         .estimator = ring});
    module.add({.name = "roofline::HostCopy",
                .summary = "A copy to or from the host, at the full rate of the link to it",
                .fields = FieldSpecs{field::number("bytes", "That it moves").forExample(1 << 20)},
                .runsOn = RunsOn::Device,
                .estimator = hostCopy});
  });
}

} // namespace vcost
