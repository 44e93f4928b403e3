#include "gpu/map.hpp"

#include "gpu/families.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

namespace vcost::gpu {
namespace {

/// Cycles are those of one SM, for each element.
struct MapNumbers {
  double launchMicroseconds = 1.8;
  double geluCycles = 0.42;
  double swigluCycles = 0.85;
  double bandwidth = 0.87;
  double l2Share = 0.6;
};

constexpr auto kMapSpecs = std::to_array<NumberSpec<MapNumbers>>({
    {&MapNumbers::launchMicroseconds, {"launchMicroseconds", 0.3, 100, 0.2}},
    {&MapNumbers::geluCycles, {"geluCycles", 0.02, 5, 0.5}},
    {&MapNumbers::swigluCycles, {"swigluCycles", 0.02, 5, 0.5}},
    {&MapNumbers::bandwidth, {"bandwidth", 0.1, 0.93, 0.15, kByMemory}},
    {&MapNumbers::l2Share, {"l2Share", 0.03, 1.5, 0.5}},
});
constexpr NumberSet<MapNumbers> kMap{"map", kMapSpecs};

constexpr double kPlainCycles = 0.05;
/// An SM's special function units give 16 results a cycle, and such an op needs about two.
constexpr double kSpecialCycles = 2.0 / 16;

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

Time passTime(MapCost cost, double elements, double bytes, double fused, const Target& target,
              Kernel& kernel) {
  const Card& card = kernel.card();
  const MapNumbers& numbers = kernel.use(tuningOf<kMap>(target));
  return Time{.launch = numbers.launchMicroseconds * kMicrosecond} +
         working(elements * cyclesOf(cost, numbers) / (card.sms * card.clockHz) + fused,
                 MemoryUse{numbers.bandwidth, numbers.l2Share}.seconds(card, bytes),
                 kStreamingOverlap);
}

Estimate mapElements(const Vertex& v, const Target& target, MapOp op, Element type) {
  const MapOpSpec& spec = specOf(op);
  const Count elements = v.number("elements");
  const double bytes = numberOr(v, "bytes", (spec.operands + 1) * elements.real() * bytesOf(type));
  Kernel kernel(v, target);
  const Time time =
      passTime(spec.cost, elements.real(), bytes, fusedSeconds(v, kernel.card()), target, kernel);
  const Count flops = isFloating(type) && spec.name != "copy" && spec.name != "cast" ? elements : 0;
  return kernel.finish(time, {flops.real() / kernel.card().fpuFlopsPerSecond(), bytes}, flops);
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

double fusedSeconds(const Vertex& v, const Card& card) {
  // The peak counts a multiply-add as two, but a lone operation takes an FPU's cycle too.
  return 2 * v.number("extraFlops").real() / card.fpuFlopsPerSecond() +
         v.number("extraFunctions").real() * kSpecialCycles / (card.sms * card.clockHz);
}

Time plainPassTime(double elements, double bytes, double fused, const Target& target,
                   Kernel& kernel) {
  return passTime(MapCost::Plain, elements, bytes, fused, target, kernel);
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
      .estimator = mapElements,
  };
}

} // namespace vcost::gpu
