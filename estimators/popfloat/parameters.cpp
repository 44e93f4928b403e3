// The vertices that describe a format, once, for the casts that follow.

#include "common/placeholder.hpp"
#include "popfloat/families.hpp"

#include <string>
#include <utility>

namespace vcost::popfloat {
namespace {

Count masksForHalves(const Vertex& /*v*/, const IpuTarget& /*ipu*/) {
  constexpr Count kFormatMasks = 85;
  constexpr Count kClipAndScale = 9;
  constexpr Count kRandomBitsMask = 8;
  return kFormatMasks + kClipAndScale + kRandomBitsMask;
}

Count masksForFloats(const Vertex& /*v*/, const IpuTarget& /*ipu*/) {
  constexpr Count kFormatMasks = 50;
  constexpr Count kRandomBitsMask = 7;
  return kFormatMasks + kRandomBitsMask;
}

FieldSpec packedFormat() {
  return field::number("gfStruct", "Words of the packed format").optional();
}

Family maskMaker(std::string name, std::string summary, Estimator estimator) {
  return {
      .name = std::move(name),
      .summary = std::move(summary),
      .fields = FieldSpecs{packedFormat(),
                           field::number("param", "Words of masks and limits").optional()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = std::move(estimator),
  };
}

} // namespace

void addParameters(Registry& registry) {
  registry.add({
      .name = "popfloat::experimental::PackedGfloatParams",
      .summary = "Packs the sizes and options of a custom floating-point format into a word",
      .fields =
          FieldSpecs{packedFormat(), field::number("manBits", "Bits of the mantissa").optional(),
                     field::number("expBits", "Bits of the exponent").optional(),
                     field::signedNumber("expBias", "The bias of the exponent").optional(),
                     field::boolean("enDenorm", "Whether the format has denormals").optional(),
                     field::boolean("enInf", "Whether it has infinities").optional()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Placeholder,
      .estimator = Estimator::of<ipu::placeholder<1>>(),
  });
  registry.add(maskMaker("popfloat::experimental::CastToGfloat16Param",
                         "Works out the masks and limits of a custom format that fits in a half",
                         Estimator::of<masksForHalves>()));
  registry.add(maskMaker("popfloat::experimental::CastToGfloat32Param",
                         "Works out the masks and limits of a custom format that fits in a float",
                         Estimator::of<masksForFloats>()));
}

} // namespace vcost::popfloat
