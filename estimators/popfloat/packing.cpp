// Casts between a gfloat that is kept in a half or a float, and the same value in 8 or 16 bits.

#include "popfloat/families.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace vcost::popfloat {
namespace {

/// Which end of a half's range an 8-bit format shares; one with five exponent bits shares both.
enum class Format8 : std::uint8_t { OneFiveTwo, LowEnd, HighEnd };
enum class Format16 : std::uint8_t { Bfloat, WithoutDenormals, WithDenormals };

constexpr std::string_view spelling(Format8 format) {
  constexpr std::array<std::string_view, 3> kNames{
      "popfloat::experimental::FormatType::ONE_FIVE_TWO_GF8",
      "popfloat::experimental::FormatType::MIN_NORM_ALIGN_GF8",
      "popfloat::experimental::FormatType::MAX_NORM_ALIGN_GF8"};
  return kNames.at(static_cast<std::size_t>(format));
}

constexpr std::string_view spelling(Format16 format) {
  constexpr std::array<std::string_view, 3> kNames{
      "popfloat::experimental::FormatType::BFLOAT16",
      "popfloat::experimental::FormatType::NO_DENORM_GF16",
      "popfloat::experimental::FormatType::ENABLE_DENORM_GF16"};
  return kNames.at(static_cast<std::size_t>(format));
}

Combinations formats8() { return oneOf(Format8::OneFiveTwo, Format8::LowEnd, Format8::HighEnd); }

Combinations formats16() {
  return oneOf(Format16::Bfloat, Format16::WithoutDenormals, Format16::WithDenormals);
}

Count unpackToHalf(const Vertex& v, const IpuTarget& /*ipu*/, Format8 format) {
  constexpr Count kSetup = 14;
  constexpr Count kWiden = 5;
  constexpr Count kSplitBits = 8;
  const Count moveExponent = format == Format8::LowEnd ? 15 : 9;
  const Count perVector = format == Format8::OneFiveTwo ? kWiden : kSplitBits + moveExponent;
  return CastLoop{kSetup, perVector, kHalfLanes}.cycles(v.number("in"));
}

Count unpackToFloat(const Vertex& v, const IpuTarget& /*ipu*/, Format16 format) {
  constexpr Count kSetup = 25;
  constexpr Count kWiden = 3;
  constexpr Count kSplitBits = 9;
  const Count moveExponent = format == Format16::WithDenormals ? 16 : 15;
  const Count perVector = format == Format16::Bfloat ? kWiden : kSplitBits + moveExponent;
  return CastLoop{kSetup, perVector, kFloatLanes}.cycles(v.number("in"));
}

} // namespace

void addPacking(Registry& registry) {
  registry.add(modelledCast({
      .name = "popfloat::experimental::CastGf8ToHalfSupervisor",
      .summary = "Unpacks floats of a custom 8-bit format into halves, on all workers",
      .parameters = {"format"},
      .combinations = formats8,
      .estimator = Estimator::of<unpackToHalf>(),
  }));
  registry.add(modelledCast({
      .name = "popfloat::experimental::CastGf16ToFloatSupervisor",
      .summary = "Unpacks floats of a custom 16-bit format into 32 bits, on all workers",
      .parameters = {"format"},
      .combinations = formats16,
      .estimator = Estimator::of<unpackToFloat>(),
  }));
  registry.add(unmodelledCast({
      .name = "popfloat::experimental::CastGf8ToFloatSupervisor",
      .summary = "Unpacks floats of a custom 8-bit format into 32 bits, on all workers",
  }));
  registry.add(unmodelledCast({
      .name = "popfloat::experimental::CastHalfToGf8Supervisor",
      .summary = "Packs halves into a custom 8-bit format, on all workers",
      .parameters = {"format"},
      .combinations = formats8,
  }));
  registry.add(unmodelledCast({
      .name = "popfloat::experimental::CastFloatToGf16Supervisor",
      .summary = "Packs floats into a custom 16-bit format, on all workers",
      .parameters = {"format"},
      .combinations = formats16,
  }));
  registry.add(unmodelledCast({
      .name = "popfloat::experimental::CastFloatToGf8Supervisor",
      .summary = "Packs floats into a custom 8-bit format, on all workers",
  }));
}

} // namespace vcost::popfloat
