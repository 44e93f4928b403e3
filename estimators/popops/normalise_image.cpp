#include "common/loops.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"

namespace vcost::popops {
namespace {

Estimate normaliseImage(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kFlopsPerPixel = 9; // Three for each channel.
  const Count packed = v.number("packedNPixels");
  const Count perWorker = packed / 8;
  const Count leftover = packed % 8;

  const bool isAssembly = type == Type::UnsignedChar;
  const Count compiledPerPixel = type == Type::Half ? 11 : 17;
  const Count busiest = perWorker + ipu::when(leftover > 1, 1);
  const SharedWork work{.supervisor = 0,
                        .setup = isAssembly ? 29 : 52,
                        .loop = busiest * (isAssembly ? 8 : compiledPerPixel)};
  return {.cycles = work.cycles(v, ipu),
          .flops = kFlopsPerPixel * (perWorker * ipu.workerContexts + leftover)};
}

Combinations imageTypes() {
  return oneOf(Type::UnsignedChar, Type::Half) * oneOf(Type::Half) + only(Type::Float, Type::Float);
}

} // namespace

void addNormaliseImage(Registry& registry) {
  registry.add({
      .name = "popops::NormaliseImage",
      .summary = "Shifts and scales pixels of three channels and pads them to four, on all workers",
      .parameters = {"inType", "outType"},
      .combinations = imageTypes,
      .fields =
          FieldSpecs{
              field::number("packedNPixels",
                            "Pixels for each worker, times 8, plus the pixels left over"),
              field::number("in", "Elements read, three a pixel").optional(),
              field::number("out", "Elements written, four a pixel").optional(),
              field::number("scales", "Factors, one for each channel").optional(),
              field::number("offsets", "Shifts, one for each channel").optional(),
              field::real("inScale", "The factor that is applied before the shift").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"When exactly one pixel is left over, it is free."},
      .estimator = Estimator::of<normaliseImage>(),
  });
}

} // namespace vcost::popops
