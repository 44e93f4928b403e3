#include "gpu/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

namespace vcost::gpu {

void explainGap(const Coverage& timed, Explanation& explanation) {
  warnOnce(explanation, "the timings of this card's calibration cover no kernel near this size");
  if (!explanation.onlyWarns) {
    explanation.notes.push_back(fmt::format(
        "the timed kernels took {:.1f} to {:.1f} us, at {:.3g} to {:.3g} flops a second",
        timed.seconds.least / kMicrosecond, timed.seconds.most / kMicrosecond,
        timed.flopsPerSecond.least, timed.flopsPerSecond.most));
  }
}

void explainParts(const Time<double>& time, Count cycles, Explanation& explanation) {
  struct Phase {
    std::string_view name;
    double seconds;
  };
  const std::array phases{Phase{"launch", time.launch}, Phase{"compute", time.compute},
                          Phase{"memory", time.memory}, Phase{"link", time.link}};
  // Rounding the running sum makes the parts add up to the whole.
  double elapsed = 0;
  double reported = 0;
  for (const Phase& phase : phases) {
    elapsed += phase.seconds;
    const double upTo = std::round(cycles.real() * (elapsed / time.total()));
    if (phase.name != "link" || phase.seconds != 0) {
      explanation.breakdown.push_back({std::string(phase.name), upTo - reported, "cycles"});
    }
    reported = upTo;
  }
  explanation.notes.push_back(
      fmt::format("limited by {}", std::ranges::max(phases, {}, &Phase::seconds).name));
}

} // namespace vcost::gpu
