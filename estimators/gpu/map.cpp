#include "gpu/map.hpp"

#include "gpu/families.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

namespace vcost::gpu {
namespace {

enum class MapCost : std::uint8_t { Plain, Special, Gelu, Swiglu };

struct MapOpSpec {
  std::string_view name;
  double operands;
  MapCost cost;
};

constexpr auto kMapOps = std::to_array<MapOpSpec>({
    {"add", 2, MapCost::Plain},
    {"subtract", 2, MapCost::Plain},
    {"multiply", 2, MapCost::Plain},
    {"divide", 2, MapCost::Special},
    {"relu", 1, MapCost::Plain},
    {"copy", 1, MapCost::Plain},
    {"cast", 1, MapCost::Plain},
    {"exp", 1, MapCost::Special},
    {"tanh", 1, MapCost::Special},
    {"sigmoid", 1, MapCost::Special},
    {"silu", 1, MapCost::Special},
    {"erf", 1, MapCost::Gelu},
    {"gelu", 1, MapCost::Gelu},
    {"swiglu", 2, MapCost::Swiglu},
});

/// An index into kMapOps.
enum class MapOp : std::uint8_t {};

const MapOpSpec& specOf(MapOp op) { return kMapOps.at(static_cast<std::size_t>(op)); }
std::string_view spelling(MapOp op) { return specOf(op).name; }

Combinations mapCombinations() {
  Combinations ops;
  for (std::size_t i = 0; i != kMapOps.size(); ++i) {
    ops += only(static_cast<MapOp>(i));
  }
  return ops * everyType();
}

double cyclesOf(MapCost cost, const MapNumbers& numbers) {
  switch (cost) {
  case MapCost::Plain:
    return kPlainCycles;
  case MapCost::Special:
    return kSpecialCycles;
  case MapCost::Gelu:
    return numbers.geluCycles;
  case MapCost::Swiglu:
    break;
  }
  return numbers.swigluCycles;
}

template <typename Real>
Estimate mapElements(Vertices<Real>& v, const Target& target, MapOp op, Element type) {
  const MapOpSpec& spec = specOf(op);
  const Whole<Real> elements = v.number("elements");
  const Real bytes = numberOr(v, "bytes", (spec.operands + 1) * elements.real() * bytesOf(type));
  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const MapNumbers& numbers = kernel.use(tuningOf<kMap>(target));
  const bool counts = isFloating(type) && spec.name != "copy" && spec.name != "cast";
  const Whole<Real> flops = counts ? elements : Whole<Real>(0);
  const Real own = doubleSeconds(card, type, flops.real(),
                                 Real(spec.cost == MapCost::Plain ? 0.0 : flops.real()));
  const Time<Real> time = passTime(card, numbers, elements.real() * cyclesOf(spec.cost, numbers),
                                   bytes, fusedSeconds(v, card, type) + own);
  return kernel.finish(time, {flops.real() / card.fpuFlopsPerSecond(), bytes}, flops);
}

Estimate estimateMap(const Vertex& vertex, const Target& target, MapOp op, Element type) {
  return vectorised(vertex, [&](auto& v) { return mapElements(v, target, op, type); });
}

} // namespace

FieldSpecs withFusedFields(FieldSpecs fields) {
  fields.insert(
      fields.end(),
      {field::number("extraFlops", "Plain element-wise operations that are fused into the kernel, "
                                   "in all. They take time, but count no flops")
           .byDefault(0),
       field::number("extraFunctions", "The same for functions such as exp, tanh or a reciprocal")
           .byDefault(0)});
  return fields;
}

Family mapFamily() {
  return {
      .name = "gpu::Map",
      .summary = "A kernel that applies an op to each element. It counts one flop for each",
      .parameters = {"op", "type"},
      .combinations = mapCombinations,
      .fields = withFusedFields({
          field::number("elements", "Of the result").atLeast(1).forExample(1 << 20),
          field::number("bytes", "All that a fused group reads and writes; if left out, the "
                                 "op's operands and result in this type")
              .optional(),
      }),
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = estimateMap,
  };
}

} // namespace vcost::gpu
