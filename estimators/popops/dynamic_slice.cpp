// Copies of consecutive slices of a tensor, from an offset that is known only at run time.

#include "common/agreement.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"
#include "popops/slicing.hpp"

namespace vcost::popops {
namespace {

using namespace ipu;

/// The top bit of `numBaseElements`.
constexpr std::uint64_t kRemapOffsetFlag = std::uint64_t{1} << 31U;

/// The copy of one slice.
struct SliceCopy {
  Count setup;
  Count perVector;

  [[nodiscard]] constexpr Count cycles(Count vectors) const { return setup + perVector * vectors; }
};

/// Elements in one load. Bytes use half the data path, and 64-bit elements move as two words.
Count dynamicSliceWidth(const IpuTarget& ipu, Type type) {
  return ipu.dataPathWidth / (sizeOf(type) <= 2 ? 16 : 32);
}

constexpr Count piecesPerElement(Type type) { return ceilDiv(sizeOf(type), 4); }

constexpr SliceCopy rowSliceCopy(SliceDirection direction, Type type) {
  const bool updates = direction == SliceDirection::Update;
  switch (sizeOf(type).value()) {
  case 1:
    return {.setup = 50, .perVector = updates ? 23 : 2};
  case 2:
    return {.setup = 31, .perVector = 2};
  case 4:
    return {.setup = 29, .perVector = 1};
  default:
    return {.setup = updates ? 30 : 29, .perVector = 1};
  }
}

Count baseSlices(const Vertex& v) {
  const Count slices = v.number("numBaseElements") % kRemapOffsetFlag;
  v.require(slices != 0, "numBaseElements", "must count at least 1 slice in its low 31 bits");
  return slices;
}

Count dynamicSlice1D(const Vertex& v, const IpuTarget& ipu, Type type) {
  const Count regionSize = v.number("regionSize");
  const Count slices = v.number("numSubElements");
  requireSize(v, "subT", slices * regionSize, "numSubElements times regionSize");
  if (v.has("numBaseElements")) {
    requireSize(v, "baseT", baseSlices(v) * regionSize, "numBaseElements times regionSize");
  }

  const bool isByte = sizeOf(type) == 1;
  const SliceCopy copy{.setup = isByte ? 72 : 24, .perVector = 2};
  const Count share = ceilDiv(regionSize * piecesPerElement(type), ipu.workerContexts);
  return SharedWork{.supervisor = kOpSupervisorCycles + 14,
                    .setup = isByte ? 76 : 39,
                    .loop = slices * copy.cycles(share / dynamicSliceWidth(ipu, type))}
      .cycles(v, ipu);
}

template <SliceDirection Direction>
Count dynamicSlice2D(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = 27;
  constexpr Count kPerRegion = 13;
  const List rowSizes = v.list("baseT");
  const Count regions = v.number("numRegions");
  const Count slices = v.number("numSubElements");
  const Count rowsPerRegion = baseSlices(v);
  requireSize(v, "baseT", regions * rowsPerRegion, "numRegions times numBaseElements");
  requireSize(v, "subT", regions * slices, "numRegions times numSubElements");

  const SliceCopy copy = rowSliceCopy(Direction, type);
  const Count pieces = Direction == SliceDirection::Update ? piecesPerElement(type) : 1;
  Count oneSliceOfEach;
  for (Count first = 0; first != rowSizes.size(); first += rowsPerRegion) {
    const List region(rowSizes.stored().subspan(first.value(), rowsPerRegion.value()));
    v.require(isUniform(region), "baseT",
              "has a region whose rows differ; give each size numBaseElements times in a row");
    oneSliceOfEach += copy.cycles(ceilDiv(region[0] * pieces, dynamicSliceWidth(ipu, type)));
  }
  const Count setup = v.part("setup", kSetup + kPerRegion * regions);
  return setup + v.part("copies", slices * oneSliceOfEach);
}

Combinations dynamicSliceTypes() {
  return slicedTypes() + oneOf(Type::LongLong, Type::UnsignedLongLong);
}

FieldSpec baseSliceCount() {
  return field::number("numBaseElements",
                       "Slices in the base tensor, plus 2^31 if an offset out of range means 0")
      .atMost(2 * kRemapOffsetFlag - 1);
}

FieldSpec copiedSliceCount() {
  return field::number("numSubElements", "Slices to copy").forExample(1);
}

Family sliceOfVector(std::string name, std::string summary) {
  return {
      .name = std::move(name),
      .summary = std::move(summary),
      .parameters = {"type"},
      .combinations = dynamicSliceTypes,
      .fields =
          FieldSpecs{
              field::number("regionSize", "Elements in one slice").forExample(1024),
              copiedSliceCount(),
              baseSliceCount().optional(),
              field::number("baseT", "Elements in the base tensor").optional(),
              field::number("subT", "Elements in the copied slices").optional(),
          },
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"The part of a worker's share that does not fill a vector costs nothing."},
      .estimator = Estimator::of<dynamicSlice1D>(),
  };
}

FieldSpecs sliceOfRowsFields() {
  return {
      field::list("baseT", "Elements in each row: region by region, one row for each slice")
          .forExample({64, 64, 7, 7}),
      baseSliceCount().forExample(2),
      copiedSliceCount(),
      field::number("numRegions", "Separate runs of elements in one slice").forExample(2),
      field::extent("subT", "Rows of the copied slices").optional(),
  };
}

} // namespace

void addDynamicSlices(Registry& registry) {
  registry.add(sliceOfVector("popops::DynamicSlice1D",
                             "Reads slices of a vector from a run-time offset, on all workers"));
  registry.add(sliceOfVector("popops::DynamicUpdateSlice1D",
                             "Overwrites slices of a vector at a run-time offset, on all workers"));
  registry.add({
      .name = "popops::DynamicSlice2D",
      .summary = "Reads slices of several regions from a run-time offset, on one worker",
      .parameters = {"type"},
      .combinations = dynamicSliceTypes,
      .fields = sliceOfRowsFields(),
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .slips = {"A 64-bit element costs no more than a 32-bit one."},
      .estimator = Estimator::of<dynamicSlice2D<SliceDirection::Read>>(),
  });
  registry.add({
      .name = "popops::DynamicUpdateSlice2D",
      .summary = "Overwrites slices of several regions at a run-time offset, on one worker",
      .parameters = {"type"},
      .combinations = dynamicSliceTypes,
      .fields = sliceOfRowsFields(),
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<dynamicSlice2D<SliceDirection::Update>>(),
  });
}

} // namespace vcost::popops
