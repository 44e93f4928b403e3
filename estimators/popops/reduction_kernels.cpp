#include "popops/reduction_kernels.hpp"

#include <fmt/core.h>

namespace vcost::popops {
namespace {

using namespace ipu;

[[noreturn, gnu::cold, gnu::noinline]] void rejectRegionCounts(const Vertex& v) {
  const List counts = v.list("numPartials");
  if (const Count outputs = v.size("out"); counts.size() != outputs) {
    v.reject("numPartials",
             fmt::format("needs one entry for each of the {} regions of 'out', but has {}",
                         outputs.value(), counts.size()));
  }
  v.reject("numPartials",
           fmt::format("must add up to the number of regions in 'partials', {}, but adds up to {}",
                       v.size("partials").value(), sum(counts).value()));
}

[[noreturn, gnu::cold, gnu::noinline]] void rejectRaggedRegion(const Vertex& v, Count size,
                                                               Count outputs) {
  v.reject("partials", fmt::format("has a region of {} elements for an output of {}; each must be "
                                   "a multiple of its output's size",
                                   size.value(), outputs.value()));
}

/// A region of the output, and its partials: regions that each hold whole rows of its width.
struct OutputRegion {
  Count width;
  List partials;
  Count rows;
};

/// The assembly kernel goes down all rows once for each vector of outputs, and once more for each
/// power of two in what is left over.
Estimate vectorisedRegion(const IpuTarget& ipu, Reduction reduction, const OutputRegion& region) {
  const bool accumulates = reduction.usesAccumulators();
  const auto sweep = [&](Count width) {
    const Count store =
        (reduction.isUpdate ? 3 : 2) * min(width, ipu.vectorWidth(reduction.outType));
    const Count perRow = 5 + width / reduction.loadedAtOnce(ipu, width);
    return (accumulates ? 5 : 2) + 10 * region.partials.size() + perRow * region.rows + store;
  };
  const Count opWidth = reduction.opWidth(ipu);
  const Run run = inVectors(region.width, opWidth);
  // Whole vectors are in a loop, and reach the accumulators through a call.
  Count cycles = 24 + run.vectors * (2 + sweep(opWidth) + when(accumulates, 2) * region.rows);
  for (std::uint64_t piece = 1; piece < opWidth; piece *= 2) {
    cycles += 2 + ((run.leftover.value() & piece) != 0 ? sweep(piece) : 0);
  }
  return {.cycles = cycles, .flops = reduction.flops(region.width, region.partials.size())};
}

/// Compiled code takes one element at a time.
Estimate compiledRegion(Reduction reduction, const OutputRegion& region) {
  const Count perElement = (reduction.op == ReduceOp::LogAdd ? 36 : 25) +
                           when(reduction.outType != reduction.partialsType, 1);
  return {.cycles = 8 + 22 * region.partials.size() + perElement * region.width * region.rows,
          .flops =
              sumOverRows(region.partials, [&](Count size) { return reduction.flops(1, size); })};
}

/// What follows the loop over a vector of columns, with and without an old value to combine.
struct ColumnStore {
  Count overwrite;
  Count update;
};

constexpr ColumnStore columnStoreFromHalf(ReduceOp op, Type outType) {
  const bool toHalf = outType == Type::Half;
  switch (op) {
  case ReduceOp::Add:
    return toHalf ? ColumnStore{8, 10} : ColumnStore{7, 12};
  case ReduceOp::LogAdd:
    return {8, toHalf ? 23 : 57};
  case ReduceOp::Max:
  case ReduceOp::Min:
    return {8, 11};
  default:
    return {1, 1};
  }
}

constexpr ColumnStore columnStore(Reduction reduction) {
  if (reduction.partialsType == Type::Half) {
    return columnStoreFromHalf(reduction.op, reduction.outType);
  }
  const Count drain = reduction.op == ReduceOp::Add ? 3 : 2;
  if (!isFloating(reduction.outType)) {
    return {drain, drain};
  }
  const bool toHalf = reduction.outType == Type::Half;
  if (reduction.op == ReduceOp::LogAdd) {
    return {drain + 2, drain + (toHalf ? 13 : 27)};
  }
  return {drain + 2, drain + (toHalf ? 4 : 5)};
}

} // namespace

Estimate reduceRegions(const Vertex& v, const IpuTarget& ipu, Reduction reduction) {
  const List widths = v.list("out");
  const List counts = v.list("numPartials");
  auto unread = v.list("partials").stored();
  if (counts.size() != widths.size() || sum(counts) != unread.size()) {
    rejectRegionCounts(v);
  }
  const bool isCompiled = reduction.op == ReduceOp::LogAdd || reduction.partialsType == Type::Bool;
  Estimate total{.cycles = isCompiled ? 31 : 33};
  for (std::size_t i = 0; i != widths.size(); ++i) {
    const Count width = widths[i];
    const List partials(unread.first(counts[i].value()));
    unread = unread.subspan(partials.size());
    const Count rows = sumOverRows(partials, [&](Count size) {
      if (size % width != 0) {
        rejectRaggedRegion(v, size, width);
      }
      return size / width;
    });
    const OutputRegion region{width, partials, rows};
    const Estimate cost =
        isCompiled ? compiledRegion(reduction, region) : vectorisedRegion(ipu, reduction, region);
    total.cycles += cost.cycles;
    total.flops += cost.flops;
  }
  return total;
}

Estimate reduceToScalar(const IpuTarget& ipu, Reduction reduction, Count partials) {
  const Count opWidth = reduction.opWidth(ipu);
  const Count loadWidth = reduction.loadedAtOnce(ipu, opWidth);
  const Count loads = opWidth / loadWidth;
  const Count perPass = max(loads, reduction.cyclesPerOp());
  const Count passWidth = loads * loadWidth;
  const Count setup = reduction.outType == Type::Float ? 17 : 22;
  return {.cycles = setup + perPass * partials / passWidth + partials % passWidth,
          .flops = reduction.flops(1, partials)};
}

Estimate reduceColumns(const IpuTarget& ipu, Reduction reduction, StridedPartials partials,
                       bool hasOuterStride) {
  const Count assembledLogAdd = reduction.partialsType == Type::Half ? 13 : 23;
  const Count perRow = reduction.op == ReduceOp::LogAdd && !hasOuterStride
                           ? assembledLogAdd
                           : reduction.cyclesPerOp();
  const ColumnStore store = columnStore(reduction);
  const Count perSweep = 3 + partials.groups * (3 + perRow * (partials.rowsPerGroup - 1)) +
                         (reduction.isUpdate ? store.update : store.overwrite);
  const Count sweeps =
      ceilDiv(partials.columns, reduction.loadedAtOnce(ipu, reduction.opWidth(ipu)));
  return {.cycles = 16 + sweeps * perSweep,
          .flops = partials.groups *
                   reduction.flops(partials.columns, partials.rowsPerGroup * partials.columns)};
}

} // namespace vcost::popops
