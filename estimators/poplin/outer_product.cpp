#include "common/agreement.hpp"
#include "common/loops.hpp"
#include "poplin/families.hpp"

namespace vcost::poplin {
namespace {

using namespace ipu;

/// Cycles to multiply one input by a group of weights.
Count outerProductRowCycles(const IpuTarget& ipu, Type type, Count channels) {
  constexpr Count kUnrolledVectors = 3;
  constexpr Count kMostVectors = 510; // The stride field of an instruction holds no more.
  const Run run = inVectors(channels, ipu.vectorWidth(type));
  const Count longest = min(kMostVectors, kUnrolledVectors + ipu.rptCountMax);
  if (run.leftover == 0 && run.vectors >= kUnrolledVectors && run.vectors <= longest) {
    return 6 + (run.vectors - kUnrolledVectors);
  }
  const Count perTwoChannels = type == Type::Float ? 4 : 5;
  return 10 + perTwoChannels * channels / 2;
}

Estimate outerProduct(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = 25;
  const Count inputs = v.number("in");
  const Count groups = v.size("out");
  const Count channels = v.number("chansPerGroup");
  requireSize(v, "weights", groups * channels, "'chansPerGroup' for each row of 'out'");
  for (const Count rowSize : v.value("out").list()) {
    v.require(rowSize == inputs * channels, "out",
              "must have 'in' times 'chansPerGroup' elements in every row");
  }
  const Count perGroup = type == Type::Float ? 11 : 10;
  return {.cycles =
              kSetup + groups * (perGroup + inputs * outerProductRowCycles(ipu, type, channels)),
          .flops = groups * channels * inputs};
}

Fields storedOuterProduct(const Vertex& v, const Target& /*target*/) {
  return {{"weights", v.size("out") * v.number("chansPerGroup")}};
}

} // namespace

void addOuterProduct(Registry& registry) {
  registry.add({
      .name = "poplin::OuterProduct",
      .summary = "Multiplies every input by every weight, on one worker",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Half, Type::Float); },
      .fields =
          FieldSpecs{
              field::number("in", "Input elements"),
              field::extent("out", "Results, in one row for each group of channels")
                  .nonEmpty()
                  .forExample(2),
              field::number("chansPerGroup", "Channels in a group").atLeast(1).forExample(16),
              field::number("weights", "Weights, one for each channel of each group").optional()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<outerProduct>(),
      .storedFields = storedOuterProduct,
  });
}

} // namespace vcost::poplin
