// Casts that round each element to a value of a gfloat format, and keep it in a half or a float.

#include "common/loops.hpp"
#include "popfloat/families.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace vcost::popfloat {
namespace {

// No cost depends on a rounding mode or on a kind of noise, so their values need no names here.
enum class Rounding : std::uint8_t {};
enum class Noise : std::uint8_t {};

constexpr auto kRoundings = std::to_array<std::string_view>({
    "popfloat::experimental::RoundType::RZ",
    "popfloat::experimental::RoundType::RN",
    "popfloat::experimental::RoundType::RA",
    "popfloat::experimental::RoundType::RU",
    "popfloat::experimental::RoundType::RD",
    "popfloat::experimental::RoundType::SR",
    "popfloat::experimental::RoundType::SX",
});

constexpr auto kNoises = std::to_array<std::string_view>({
    "popfloat::experimental::SRDensityType::UNIFORM",
    "popfloat::experimental::SRDensityType::BERNOULLI",
    "popfloat::experimental::SRDensityType::NORMAL",
    "popfloat::experimental::SRDensityType::TRUNCATED_NORMAL",
    "popfloat::experimental::SRDensityType::LOGISTIC",
    "popfloat::experimental::SRDensityType::TRUNCATED_LOGISTIC",
    "popfloat::experimental::SRDensityType::LAPLACE",
    "popfloat::experimental::SRDensityType::TRUNCATED_LAPLACE",
    "popfloat::experimental::SRDensityType::LOGIT_NORMAL",
    "popfloat::experimental::SRDensityType::TRUNCATED_LOGIT_NORMAL",
});

constexpr std::string_view spelling(Rounding rounding) {
  return kRoundings.at(static_cast<std::size_t>(rounding));
}
constexpr std::string_view spelling(Noise noise) {
  return kNoises.at(static_cast<std::size_t>(noise));
}

/// Whether an overflow gives a NaN, and then each of the first `count` values of `Mode`.
template <typename Mode> Combinations overflowsAnd(std::size_t count) {
  Combinations modes;
  for (std::size_t mode = 0; mode != count; ++mode) {
    modes += only(static_cast<Mode>(mode));
  }
  return oneOf(false, true) * modes;
}

Combinations roundings() { return overflowsAnd<Rounding>(kRoundings.size()); }
Combinations noises() { return overflowsAnd<Noise>(kNoises.size()); }

Combinations halfOrFloat() { return oneOf(Type::Half, Type::Float); }
Combinations fromFloat() { return oneOf(Type::Float) * halfOrFloat(); }
Combinations fromEither() { return fromFloat() + only(Type::Half, Type::Half); }

Count roundWithinHalf(const Vertex& v, const IpuTarget& /*ipu*/, Type input) {
  constexpr Count kSetup = 20;
  // A slip: each type of input is charged the load of the other.
  const Count load = input == Type::Float ? 7 : 13;
  constexpr Count kLoopAndClip = 5;
  constexpr Count kMaskDenormals = 8;
  constexpr Count kRound = 7;
  constexpr Count kMarkOverflows = 5;
  constexpr Count kStore = 6;
  const Count perVector = load + kLoopAndClip + kMaskDenormals + kRound + kMarkOverflows + kStore;
  return CastLoop{kSetup, perVector, kHalfLanes}.cycles(v.number("in"));
}

Count roundWithinFloat(const Vertex& v, const IpuTarget& /*ipu*/, Type /*input*/, Type output) {
  constexpr Count kSetup = 35;
  constexpr Count kNarrowingSetup = 11;
  constexpr Count kLoad = 7;
  constexpr Count kMaskDenormals = 7;
  constexpr Count kRound = 10;
  const bool narrows = output == Type::Half;
  const Count store = narrows ? 5 : 3;
  const CastLoop loop{kSetup + ipu::when(narrows, kNarrowingSetup),
                      kLoad + kMaskDenormals + kRound + store, kFloatLanes};
  return loop.cycles(v.number("in"));
}

constexpr const char* kModesSlip = "The rounding mode and nanOnOverflow are not priced.";

FieldSpecs roundingFields() {
  return {field::extent("castParam", "Words that set the rounding or the noise").optional()};
}

void addRoundingWithinHalf(Registry& registry) {
  registry.add(modelledCast({
      .name = "popfloat::experimental::CastToGfloat16Supervisor",
      .summary = "Rounds a vector to a custom format that fits in a half, on all workers",
      .parameters = {"inputType", "outputType", "nanOnOverflow", "rounding"},
      .combinations = [] { return fromEither() * roundings(); },
      .fields = roundingFields(),
      .slips = {kModesSlip, "Half input is charged the load of float input, and the reverse."},
      .estimator = Estimator::of<roundWithinHalf>(),
  }));
  registry.add(unmodelledCast(
      {
          .name = "popfloat::experimental::CastToGfloat16InPlaceSupervisor",
          .summary =
              "Rounds a vector in place to a custom format that fits in a half, on all workers",
          .parameters = {"type", "nanOnOverflow", "rounding"},
          .combinations = [] { return halfOrFloat() * roundings(); },
          .fields = roundingFields(),
      },
      Output::InPlace));
  registry.add(unmodelledCast({
      .name = "popfloat::experimental::CastToGfloat16SrSupervisor",
      .summary = "Rounds a vector, with random noise, to a custom format that fits in a half, on "
                 "all workers",
      .parameters = {"inputType", "outputType", "nanOnOverflow", "noise"},
      .combinations = [] { return fromEither() * noises(); },
      .fields = roundingFields(),
  }));
  registry.add(unmodelledCast(
      {
          .name = "popfloat::experimental::CastToGfloat16SrInPlaceSupervisor",
          .summary = "Rounds a vector in place, with random noise, to a custom format that fits in "
                     "a half, on all workers",
          .parameters = {"type", "nanOnOverflow", "noise"},
          .combinations = [] { return halfOrFloat() * noises(); },
          .fields = roundingFields(),
      },
      Output::InPlace));
}

void addRoundingWithinFloat(Registry& registry) {
  registry.add(modelledCast({
      .name = "popfloat::experimental::CastToGfloat32Supervisor",
      .summary = "Rounds floats to a custom format, on all workers",
      .parameters = {"inputType", "outputType", "nanOnOverflow", "rounding"},
      .combinations = [] { return fromFloat() * roundings(); },
      .fields = roundingFields(),
      .slips = {kModesSlip},
      .estimator = Estimator::of<roundWithinFloat>(),
  }));
  registry.add(unmodelledCast(
      {
          .name = "popfloat::experimental::CastToGfloat32InPlaceSupervisor",
          .summary = "Rounds floats in place to a custom format, on all workers",
          .parameters = {"nanOnOverflow", "rounding"},
          .combinations = roundings,
          .fields = roundingFields(),
      },
      Output::InPlace));
  registry.add(unmodelledCast({
      .name = "popfloat::experimental::CastToGfloat32SrSupervisor",
      .summary = "Rounds floats, with random noise, to a custom format, on all workers",
      .parameters = {"inputType", "outputType", "nanOnOverflow", "noise"},
      .combinations = [] { return fromFloat() * noises(); },
      .fields = roundingFields(),
  }));
  registry.add(unmodelledCast(
      {
          .name = "popfloat::experimental::CastToGfloat32SrInPlaceSupervisor",
          .summary =
              "Rounds floats in place, with random noise, to a custom format, on all workers",
          .parameters = {"nanOnOverflow", "noise"},
          .combinations = noises,
          .fields = roundingFields(),
      },
      Output::InPlace));
}

} // namespace

void addRounding(Registry& registry) {
  addRoundingWithinHalf(registry);
  addRoundingWithinFloat(registry);
}

} // namespace vcost::popfloat
