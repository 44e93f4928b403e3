#include "common/loops.hpp"
#include "poprand/families.hpp"

namespace vcost::poprand {
namespace {

using namespace ipu;

/// Workers take vectors in turn, so the loop's issue slots are tile cycles.
struct GeneratorLoop {
  Count supervisor = 4;
  Count setup; ///< On each worker.
  Count perVector;
  Count tail; ///< Storing a last, partial vector.

  [[nodiscard]] constexpr Count cycles(const IpuTarget& ipu, Count elements, Count lanes) const {
    // A slip: rounding up comes after the multiplication, which charges part of one more vector.
    const Count loop = perVector * (elements + lanes - 1) / lanes;
    return onAllWorkers(ipu, supervisor, setup) + loop + when(elements % lanes != 0, tail);
  }
};

constexpr const char* kRoundingSlip = "Up to one vector more than is stored is charged.";

/// Drawing a number counts as one flop; scaling and shifting it are two more.
constexpr Count kFlopsPerSample = 3;

Count lanesOf(const IpuTarget& ipu, Type type) { return ipu.dataPathWidth / (8 * sizeOf(type)); }

/// A slip: 16 half lanes and 32 others, where a 64-bit path has 4 and 2.
Count inflatedLanesOf(const IpuTarget& ipu, Type type) {
  return ipu.dataPathWidth / (type == Type::Half ? 4 : 2);
}

Estimate uniformIntegers(const Vertex& v, const IpuTarget& ipu) {
  constexpr Count kSupervisor = 4;
  constexpr Count kSetup = 22;
  const Run run = inVectors(v.number("out"), ipu.vectorWidth(Type::Int));
  const bool storesRawBits = v.number("scale") == 0;
  return {.cycles = onAllWorkers(ipu, kSupervisor, kSetup) +
                    (storesRawBits ? run.vectors : 6 * run.vectors + 2 * run.leftover)};
}

Estimate uniform(const Vertex& v, const IpuTarget& ipu, Type type) {
  if (type == Type::Int) {
    return uniformIntegers(v, ipu);
  }
  constexpr GeneratorLoop kHalf{.setup = 24, .perVector = 4, .tail = 12};
  constexpr GeneratorLoop kFloat{.setup = 22, .perVector = 4, .tail = 4};
  const Count samples = v.number("out");
  const GeneratorLoop loop = type == Type::Half ? kHalf : kFloat;
  return {.cycles = loop.cycles(ipu, samples, inflatedLanesOf(ipu, type)),
          .flops = samples * kFlopsPerSample};
}

Estimate bernoulli(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr GeneratorLoop kHalf{.setup = 21, .perVector = 1, .tail = 9};
  constexpr GeneratorLoop kWord{.setup = 23, .perVector = 1, .tail = 1};
  const Count samples = v.number("out");
  const GeneratorLoop loop = type == Type::Half ? kHalf : kWord;
  return {.cycles = loop.cycles(ipu, samples, inflatedLanesOf(ipu, type)),
          .flops = flopsIfFloating(type, samples)};
}

Estimate normal(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr GeneratorLoop kHalf{.setup = 24, .perVector = 4, .tail = 12};
  constexpr GeneratorLoop kFloat{.setup = 22, .perVector = 4, .tail = 3};
  const Count samples = v.number("out");
  const GeneratorLoop loop = type == Type::Half ? kHalf : kFloat;
  return {.cycles = loop.cycles(ipu, samples, lanesOf(ipu, type)),
          .flops = samples * kFlopsPerSample};
}

Estimate truncatedNormal(const Vertex& v, const IpuTarget& ipu, Type type) {
  const Count samples = v.number("out");
  const Count draws = v.number("iterations");
  const GeneratorLoop loop =
      type == Type::Half
          ? GeneratorLoop{.setup = 28, .perVector = 5 + 12 * draws, .tail = 10 + 12 * draws}
          : GeneratorLoop{.setup = 26, .perVector = 5 + 11 * draws, .tail = 2 + 13 * draws};
  return {.cycles = loop.cycles(ipu, samples, lanesOf(ipu, type)),
          .flops = samples * kFlopsPerSample};
}

Estimate dropout(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kFlopsPerElement = 2;
  const Count elements = v.number("out");
  const GeneratorLoop loop{
      .supervisor = 6, .setup = 24, .perVector = 2, .tail = type == Type::Half ? 9 : 1};
  return {.cycles = loop.cycles(ipu, elements, lanesOf(ipu, type)),
          .flops = elements * kFlopsPerElement};
}

Estimate setSeed(const Vertex& /*v*/, const IpuTarget& ipu) {
  constexpr Count kSupervisor = 14;
  constexpr Count kPerWorker = 27;
  return {.cycles = onAllWorkers(ipu, kSupervisor, kPerWorker)};
}

Combinations realTypes() { return oneOf(Type::Half, Type::Float); }

Combinations realTypesAndInt() { return realTypes() + only(Type::Int); }

FieldSpec samplesField() { return field::number("out", "Samples to draw").forExample(1024); }

FieldSpec realSetting(std::string_view name, std::string_view meaning) {
  return field::real(name, meaning).optional();
}

FieldSpec probability(std::string_view meaning) {
  return field::number("prob", meaning).atMost(65536).optional();
}

FieldSpecs uniformRange(const Arguments& arguments) {
  if (arguments[0].as<Type>() == Type::Int) {
    return {field::number("scale", "Values in the range; 0 stands for all 2^32"),
            field::signedNumber("offset", "The least value").optional()};
  }
  return {realSetting("scale", "The width of the range"),
          realSetting("offset", "The middle of the range")};
}

} // namespace

void addGenerators(Registry& registry) {
  registry.add({
      .name = "poprand::Uniform",
      .summary = "Fills a vector with samples of a uniform distribution, on all workers",
      .parameters = {"type"},
      .combinations = realTypesAndInt,
      .fields = FieldSpecs{samplesField()},
      .fieldsFor = uniformRange,
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {"A vector is taken to hold 4 times too many halves and 16 times too many floats.",
                "For half and float, up to one vector more than is stored is charged."},
      .estimator = Estimator::of<uniform>(),
  });
  registry.add({
      .name = "poprand::Bernoulli",
      .summary = "Fills a vector with random ones and zeros, on all workers",
      .parameters = {"type"},
      .combinations = realTypesAndInt,
      .fields = FieldSpecs{samplesField(), probability("The chance of a one, out of 65536")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .slips = {"A vector is taken to hold 4 times too many halves and 16 times too many floats or "
                "integers."},
      .estimator = Estimator::of<bernoulli>(),
  });
  registry.add({
      .name = "poprand::Normal",
      .summary = "Fills a vector with samples of a normal distribution, on all workers",
      .parameters = {"type"},
      .combinations = realTypes,
      .fields = FieldSpecs{samplesField(), realSetting("mean", "The mean"),
                           realSetting("stdDev", "The standard deviation")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {kRoundingSlip},
      .estimator = Estimator::of<normal>(),
  });
  registry.add({
      .name = "poprand::TruncatedNormal",
      .summary = "Fills a vector with normal samples, redrawing outliers, on all workers",
      .parameters = {"type"},
      .combinations = realTypes,
      .fields = FieldSpecs{samplesField(),
                           field::number("iterations", "Rounds of redrawing").forExample(4),
                           realSetting("mean", "The mean"),
                           realSetting("stdDev", "The standard deviation before truncation"),
                           realSetting("alpha", "The bound, in standard deviations")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {kRoundingSlip},
      .estimator = Estimator::of<truncatedNormal>(),
  });
  registry.add({
      .name = "poprand::Dropout",
      .summary = "Zeroes random elements of a vector and scales the rest, on all workers",
      .parameters = {"type"},
      .combinations = realTypes,
      .fields = FieldSpecs{field::number("out", "Elements to process").forExample(1024),
                           field::number("in", "Inputs").sameAs("out"),
                           field::number("numElems", "The stored element count").sameAs("out"),
                           probability("The chance of keeping an element, out of 65536"),
                           realSetting("scale", "The factor applied to those that are kept")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {kRoundingSlip},
      .estimator = Estimator::of<dropout>(),
  });
  registry.add({
      .name = "poprand::SetSeed",
      .summary = "Seeds the random number generator of every worker",
      .fields =
          FieldSpecs{field::number("seed", "32-bit words of the seed").optional(),
                     field::number("seedModifierUser", "The caller's change to it").optional(),
                     field::number("seedModifierHw", "The tile's change to it").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<setSeed>(),
  });
}

} // namespace vcost::poprand
