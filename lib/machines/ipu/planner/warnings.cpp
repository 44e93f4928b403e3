#include "machines/ipu/planner/warnings.hpp"

#include "core/idle_keys.hpp"
#include "vcost/graph.hpp"

#include <fmt/core.h>

namespace vcost::planner {
namespace {

Count mostConvUnitsUsedBy(const Toolkit& toolkit) {
  Count most;
  for (const Convolver& convolver : toolkit.convolvers) {
    most = max(most, convolver.variant.convUnits);
  }
  return most;
}

} // namespace

Count bytesAt(double memoryProportion, const IpuTarget& ipu) {
  return Count::floor(memoryProportion * ipu.bytesPerTile.real());
}

std::vector<std::string> warningsAbout(const Ranked& chosen, const PassPlan& pass,
                                       const Problem& problem, const Toolkit& toolkit,
                                       const Registry& registry, const Target& target) {
  const IpuTarget& ipu = target.ipu();
  std::vector<std::string> warnings;
  if (chosen.price.doubtful) {
    graph::Program program;
    lowerInto(program, nullptr, chosen.candidate, toolkit, ipu);
    warnings = graph::costOf(program, registry, target).warnings;
  }
  if (pass.tempBytesPerTile > bytesAt(problem.memoryProportion, ipu)) {
    warnings.push_back(fmt::format(
        "the {} pass exceeds a memoryProportion of {}: its temporaries take {:.3f} of a tile",
        spelling(pass.pass), problem.memoryProportion,
        static_cast<double>(pass.tempBytesPerTile) / ipu.bytesPerTile.real()));
  }
  if (pass.shareOfPeak > 1) {
    warnings.push_back(fmt::format("{}: its estimator, from module '{}', is faster than the peak "
                                   "of {} multiply-accumulates a cycle on a tile",
                                   pass.partition.vertex,
                                   registry.resolve(pass.partition.vertex).module(),
                                   toolkit.peakMacs.value()));
  }
  const Types& types = chosen.candidate.problem->types;
  const Count units = ipu.convUnits(types.input, types.partials);
  if (const Count used = mostConvUnitsUsedBy(toolkit); used < units) {
    warnings.push_back(
        idleKeyWarning(convUnitsKey(types), fmt::format("above {}", used.value()),
                       "no vertex that the planner knows runs on more of these units"));
  }
  return warnings;
}

std::optional<std::string> cliffWarning(const Ranked& best, const Problem& problem,
                                        const Toolkit& toolkit, const IpuTarget& ipu,
                                        SearchOptions options) {
  options.top = 1;
  const PassProblem& pass = *best.candidate.problem;
  const std::uint64_t cycles = best.price.phases.total();
  const auto twiceAsFastAt = [&](Count percent) {
    const Budget budget{bytesAt(percent.real() / 100, ipu), cycles / 2};
    return search(pass, toolkit, ipu, budget, options).best;
  };
  Count enough = 100;
  std::vector<Ranked> faster = twiceAsFastAt(enough);
  if (faster.empty()) {
    return std::nullopt;
  }
  for (Count tooLittle = Count::floor(100 * problem.memoryProportion); tooLittle + 1 < enough;) {
    const Count middle = (tooLittle + enough) / 2;
    if (std::vector<Ranked> found = twiceAsFastAt(middle); found.empty()) {
      tooLittle = middle;
    } else {
      enough = middle;
      faster = std::move(found);
    }
  }
  return fmt::format("the {} pass takes {} cycles at a memoryProportion of {}, but only {} at {}",
                     spelling(pass.pass), cycles, problem.memoryProportion,
                     faster.front().price.phases.total(), enough.real() / 100);
}

} // namespace vcost::planner
