// The small vertices around a sparse matmul, which reorder its operands and steer its loop.

#include "common/loops.hpp"
#include "popsparse/families.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdint>

namespace vcost::popsparse {
namespace {

constexpr Count kStartRearranging = 18;

/// Elements in 64 bits. The kernels are written for that width.
constexpr Count fixedLanes(Type type) { return type == Type::Float ? 2 : 4; }

[[noreturn, gnu::cold, gnu::noinline]] void rejectPartialSlice(const Vertex& v, Count slice) {
  v.reject("numZ",
           fmt::format("must be a multiple of {}, the columns that the conv units take at once",
                       slice.value()));
}

Count transposeBlocks(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = 34;
  constexpr Count kPerLoop = 3;
  constexpr Count kVectorsInSlice = 4;
  const Count lanes = fixedLanes(type);
  const auto [slices, leftover] = ipu::inVectors(v.number("numZ"), kVectorsInSlice * lanes);
  if (leftover != 0) {
    rejectPartialSlice(v, kVectorsInSlice * lanes);
  }
  const Count perVectorOfRows = type == Type::Float ? 12 : 23;
  const Count perSlice = kPerLoop + v.number("blockSizeXOrY") / lanes * perVectorOfRows;
  const Count blocks = ceilDiv(v.number("numXOrYBlocks"), ipu.workerContexts);
  return ipu::onAllWorkers(ipu, kStartRearranging,
                           kSetup + blocks * (kPerLoop + slices * perSlice));
}

Count gatherNonZeros(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = 23;
  constexpr ipu::PipelinedLoop kFloatLoop{.first = 5, .next = 3};
  constexpr ipu::PipelinedLoop kHalfLoop{.first = 8, .next = 5};
  const auto [each, leftover] = ipu::inVectors(v.number("numIndices"), fixedLanes(type));
  // There is a bit for each worker, lowest first.
  const bool oneHasMore = std::countr_zero(v.number("workerOffsets").value()) < ipu.workerContexts;
  const Count vectors = each + ipu::when(oneHasMore, 1);

  const ipu::PipelinedLoop loop = type == Type::Float ? kFloatLoop : kHalfLoop;
  const Count halfTail = leftover == 3 ? 14 : 10;
  const Count tail = ipu::when(leftover != 0, type == Type::Float ? 5 : halfTail);
  // The worker that takes the leftover is taken to have one vector fewer.
  const Count lateness = minusOrZero(tail, ipu::when(vectors != 0, loop.next));
  return ipu::onAllWorkers(ipu, kStartRearranging, kSetup + loop.cycles(vectors) + lateness);
}

template <std::uint64_t Instructions>
Count straightLine(const Vertex& /*v*/, const IpuTarget& ipu) {
  return Instructions * ipu.workerContexts;
}

Combinations halfAndFloat() { return oneOf(Type::Half, Type::Float); }

} // namespace

void addRearrangements(Registry& registry) {
  registry.add({
      .name = "popsparse::BlockTransposeGradW",
      .summary = "Transposes a dense operand, block by block, for SparseDenseMatMulBlockAmpGradW, "
                 "on all workers",
      .parameters = {"type"},
      .combinations = halfAndFloat,
      .fields =
          FieldSpecs{
              field::number("blockSizeXOrY", "Rows in a block").forExample(8),
              field::number("numXOrYBlocks", "Blocks of rows").forExample(12),
              field::number("numZ", "Columns: a multiple of 16 for half, and of 8 for float"),
              field::number("maxXOrYBlocksPerWorker", "The stored share of a worker").optional(),
              field::number("in", "Inputs").optional(),
              field::number("out", "Results").sameAs("in")},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .estimator = Estimator::of<transposeBlocks>(),
  });
  registry.add({
      .name = "popsparse::SparseGatherElementWise",
      .summary = "Copies non-zeros into the order of a list of indices, on all workers",
      .parameters = {"type"},
      .combinations = halfAndFloat,
      .fields =
          FieldSpecs{
              field::number(
                  "numIndices",
                  "Elements in the whole vectors that every worker has, plus the leftover ones"),
              field::number("workerOffsets", "A bit for each worker that has one more vector")
                  .forExample(0),
              field::number("indices", "Indices").optional(),
              field::number("rIn", "Non-zeros to choose from").optional(),
              field::number("rOut", "Results").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {"The vector width is that of a 64-bit data path on any target."},
      .estimator = Estimator::of<gatherNonZeros>(),
  });
  registry.add({
      .name = "popsparse::BufferIndexUpdate",
      .summary = "Flips the index that says which of two buffers is in use",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::UnsignedInt); },
      .fields = FieldSpecs{field::number("index", "The index").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<straightLine<6>>(),
  });
  registry.add({
      .name = "popsparse::BitIsSet",
      .summary = "Reads one bit of a vector",
      .parameters = {"storageType", "indexType"},
      .combinations = [] { return only(Type::UnsignedShort, Type::UnsignedInt); },
      .fields = FieldSpecs{field::number("bits", "Words that hold the bits").optional(),
                           field::number("index", "Which bit to read").optional()},
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<straightLine<8>>(),
  });
}

} // namespace vcost::popsparse
