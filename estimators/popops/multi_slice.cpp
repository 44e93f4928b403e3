// Gathers and scatters of slices at a list of offsets. Which worker gets an offset depends on its
// value, so these formulas take the worst case: one worker gets them all.

#include "common/agreement.hpp"
#include "common/doubt.hpp"
#include "common/loops.hpp"
#include "popops/families.hpp"
#include "popops/operation.hpp"
#include "popops/slicing.hpp"

#include <fmt/core.h>

#include <bit>

namespace vcost::popops {
namespace {

using namespace ipu;

/// The fields of every vertex here that set its cost.
struct OffsetSlices {
  Count offsets;
  Count regionSize;
};

OffsetSlices offsetSlicesOf(const Vertex& v) {
  const OffsetSlices slices{.offsets = v.number("offsets"), .regionSize = v.number("regionSize")};
  if (v.has("numBaseElements")) {
    requireSize(v, "baseT", v.number("numBaseElements") * slices.regionSize,
                "numBaseElements times regionSize");
  }
  return slices;
}

/// Two bisections find the first and the last offset that belong to a worker.
Count offsetSearchCycles(Count offsets) {
  constexpr Count kSetup = 29;
  constexpr Count kPerStep = 10;
  const Count steps = std::bit_width(minusOrZero(offsets, 1).value());
  return kSetup + 2 * kPerStep * steps;
}

template <SliceDirection Direction>
Count multiSliceCopy(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = Direction == SliceDirection::Read ? 30 : 29;
  constexpr Count kPerOffset = 19;
  const OffsetSlices slices = offsetSlicesOf(v);
  // Elements narrower than a word use half the data path.
  const Count width = ipu.dataPathWidth / (sizeOf(type) == 1 ? 16 : 32);
  const Count perVector = sizeOf(type) == 1 ? 3 : 2;
  const Count perSlice = kPerOffset + perVector * ceilDiv(slices.regionSize, width);

  Count total = v.part("worker setup", ipu.workerContexts * kSetup);
  if (v.boolean("splitSingleRegion")) {
    total += v.part("offset search", ipu.workerContexts * offsetSearchCycles(slices.offsets));
  }
  return total + v.part("copies", ipu.workerContexts * slices.offsets * perSlice);
}

/// A kernel that combines each slice with the one it lands on.
struct CombiningUpdate {
  Type type;
  bool subwordWrites = false;
  bool scaled = false;
  bool widerScale = false; ///< A float scale on half data.

  [[nodiscard]] constexpr bool isHalf() const { return type == Type::Half; }

  /// The scaled kernels unroll their loop for a few small slices.
  [[nodiscard]] constexpr bool unrolls(Count regionSize) const {
    return scaled && (regionSize == 4 || (regionSize == 2 && !isHalf()));
  }
};

constexpr Count updateSetupCycles(CombiningUpdate kernel, Count regionSize) {
  const Count entry = kernel.isHalf() ? 33 : 32;
  const Count loadScale = when(kernel.scaled, kernel.isHalf() ? 4 : 6);
  return entry + loadScale - when(kernel.unrolls(regionSize), 1);
}

[[noreturn, gnu::cold, gnu::noinline]] void rejectPartialStore(const Vertex& v, Count perStore) {
  v.reject("regionSize", fmt::format("must be a positive multiple of {}, the elements in one "
                                     "store, for a vertex without sub-word writes",
                                     perStore.value()));
}

Count updateSliceCycles(const Vertex& v, const IpuTarget& ipu, CombiningUpdate kernel,
                        Count regionSize) {
  constexpr Count kPerSubwordElement = 20;
  const Count perOffset = kernel.isHalf() ? 12 + when(kernel.scaled, 1) : 11;
  if (kernel.subwordWrites) {
    return perOffset + kPerSubwordElement * regionSize;
  }

  const Count perStore = ceilDiv(ipu.atomicStoreGranularity, sizeOf(kernel.type));
  if (regionSize == 0 || regionSize % perStore != 0) {
    rejectPartialStore(v, perStore);
  }
  if (!kernel.unrolls(regionSize)) {
    const PipelinedLoop loop{.first = perOffset, .next = kernel.widerScale ? 4 : 3};
    return loop.cycles(regionSize / perStore);
  }
  if (kernel.isHalf()) {
    return kernel.widerScale ? 12 : 9;
  }
  return 4 * regionSize;
}

Estimate combiningUpdate(const Vertex& v, const IpuTarget& ipu, CombiningUpdate kernel) {
  const OffsetSlices slices = offsetSlicesOf(v);
  const Count setup = updateSetupCycles(kernel, slices.regionSize);
  const Count flops = slices.regionSize * (kernel.scaled ? 2 : 1);
  if (slices.offsets == 0) {
    return doubted(v, {.cycles = setup, .flops = flops},
                   "without offsets, the figure is one worker's cycles and not the tile's, so the "
                   "vertex takes workerContexts times as long");
  }
  const Count updates = slices.offsets * updateSliceCycles(v, ipu, kernel, slices.regionSize);
  Count total = v.part("worker setup", ipu.workerContexts * setup);
  total += v.part("updates", ipu.workerContexts * updates);
  return {.cycles = total, .flops = flops};
}

Estimate multiUpdateOp(const Vertex& v, const IpuTarget& ipu, Type type, bool subwordWrites) {
  return combiningUpdate(v, ipu, {.type = type, .subwordWrites = subwordWrites});
}

Estimate scaledMultiUpdateOp(const Vertex& v, const IpuTarget& ipu, Type type, Type scaleType,
                             bool subwordWrites) {
  return combiningUpdate(v, ipu,
                         {.type = type,
                          .subwordWrites = subwordWrites,
                          .scaled = true,
                          .widerScale = scaleType != type});
}

Combinations multiUpdateOps() {
  using enum Type;
  return (oneOf(Half) * oneOf(false, true) + oneOf(Float, Int, UnsignedInt) * oneOf(false)) *
         oneOf(Operation::Max, Operation::Mul);
}

Combinations scaledMultiUpdateOps() {
  using enum Type;
  const Combinations words = only(Float, Float) + only(Int, Int) + only(UnsignedInt, UnsignedInt);
  return (oneOf(Half) * oneOf(Half, Float) * oneOf(false, true) + words * oneOf(false)) *
         oneOf(Operation::Add);
}

FieldSpecs offsetSliceFields() {
  return {
      field::number("regionSize", "Elements in one slice"),
      field::number("offsets", "How many offsets there are, one for each slice").forExample(16),
      field::number("baseT", "Elements in the base tensor").optional(),
      field::number("subT", "Elements in the gathered or scattered slices").optional(),
      field::number("numBaseElements", "Slices in the base tensor").optional(),
      field::number("baseOffset", "The offset of the base tensor's first slice").optional(),
      field::number("maxElementsPerWorker", "The most slices that one worker owns").optional(),
      field::boolean("indicesAreSorted", "Whether the offsets ascend; not priced").optional(),
  };
}

Family copyAtOffsets(std::string name, std::string summary, Estimator estimator) {
  FieldSpecs fields = offsetSliceFields();
  fields.push_back(field::boolean("splitSingleRegion", "Whether the workers share a lone slice")
                       .byDefault(false));
  return {
      .name = std::move(name),
      .summary = std::move(summary),
      .parameters = {"type"},
      .combinations = slicedTypes,
      .fields = std::move(fields),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"splitSingleRegion does not divide the copy among the workers. It is charged the "
                "search that sorted offsets need, and indicesAreSorted is charged nothing."},
      .estimator = std::move(estimator),
  };
}

std::vector<std::string> combiningUpdateSlips() {
  return {"The flops are those of a single slice, and integer types have them too.",
          "Without offsets, the figure is one worker's issue slots instead of tile cycles."};
}

} // namespace

void addMultiSlices(Registry& registry) {
  registry.add(copyAtOffsets("popops::MultiSlice",
                             "Gathers the slices at a list of offsets, on all workers",
                             Estimator::of<multiSliceCopy<SliceDirection::Read>>()));
  registry.add(copyAtOffsets("popops::MultiUpdate",
                             "Overwrites the slices at a list of offsets, on all workers",
                             Estimator::of<multiSliceCopy<SliceDirection::Update>>()));
  registry.add({
      .name = "popops::MultiUpdateOp",
      .summary = "Combines new slices with those at a list of offsets, on all workers",
      .parameters = {"type", "subwordWrites", "op"},
      .combinations = multiUpdateOps,
      .fields = offsetSliceFields(),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = combiningUpdateSlips(),
      .estimator = Estimator::of<multiUpdateOp>(),
  });
  registry.add({
      .name = "popops::ScaledMultiUpdateOp",
      .summary = "Adds scaled slices to those at a list of offsets, on all workers",
      .parameters = {"type", "scaleType", "subwordWrites", "op"},
      .combinations = scaledMultiUpdateOps,
      .fields = offsetSliceFields(),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = combiningUpdateSlips(),
      .estimator = Estimator::of<scaledMultiUpdateOp>(),
  });
}

} // namespace vcost::popops
