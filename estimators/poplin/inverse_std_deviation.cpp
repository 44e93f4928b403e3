#include "common/loops.hpp"
#include "poplin/families.hpp"

namespace vcost::poplin {
namespace {

using namespace ipu;

Estimate inverseStdDeviation(const Vertex& v, const IpuTarget& ipu) {
  constexpr Count kSetup = 6;
  constexpr Count kPerRow = 4;
  constexpr Count kFlopsPerElement = 4;
  const List rowSizes = v.list("mean");
  // The variance takes three vector operations in float; the inverse square root is scalar.
  const Count lanes = ipu.dataPathWidth / 32;
  const Count perVector = 3 + lanes;
  const Count rows =
      sumOverRows(rowSizes, [&](Count size) { return kPerRow + perVector * ceilDiv(size, lanes); });
  return {.cycles = kSetup + rows, .flops = sum(rowSizes) * kFlopsPerElement};
}

Combinations statisticsTypes() {
  using enum Type;
  return (only(Float, Float, Float) + oneOf(Half, Float) * only(Float, Half) +
          only(Half, Half, Half)) *
         oneOf(false, true);
}

} // namespace

void addInverseStdDeviation(Registry& registry) {
  registry.add({
      .name = "poplin::InverseStdDeviation",
      .summary = "One over the standard deviation, from means and mean squares, on one worker",
      .parameters = {"meanType", "powerType", "outType", "stableAlgorithm"},
      .combinations = statisticsTypes,
      .fields = FieldSpecs{field::list("mean", "Means in each row"),
                           field::extent("power", "Mean squares").sameAs("mean"),
                           field::extent("iStdDev", "Results").sameAs("mean"),
                           field::real("scaleVar", "The factor applied to a variance").optional(),
                           field::real("eps", "The number added to a variance").optional()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .slips = {"The cycles are the same for all template arguments."},
      .estimator = Estimator::of<inverseStdDeviation>(),
  });
}

} // namespace vcost::poplin
