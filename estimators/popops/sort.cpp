#include "common/loops.hpp"
#include "popops/families.hpp"

#include <fmt/core.h>

#include <bit>

namespace vcost::popops {
namespace {

using namespace ipu;

/// The worst case, in which every element sinks through the whole heap.
constexpr Count heapSortCycles(Count elements) {
  const Count depth = minusOrZero(std::bit_width(elements.value()), 1);
  return 16 + elements * (48 + 152 * depth);
}

Estimate heapSort(const Vertex& v, const IpuTarget& /*ipu*/) {
  return {.cycles = heapSortCycles(v.number("out"))};
}

Estimate heapSortWithValues(const Vertex& v, const IpuTarget& /*ipu*/) {
  return {.cycles = 2 * heapSortCycles(v.number("key"))};
}

/// One step of a bitonic sort. An entry of a worklist is a number of pairs, which lie in runs as
/// long as the distance between partners. Every pair is assumed to need swapping.
struct SwapKernel {
  Count setup;
  Count perEntry;
  PipelinedLoop runs;
  PipelinedLoop pairs;
};

/// The same kernel for each kind of key.
struct SwapKernels {
  SwapKernel forFloat;
  SwapKernel forInteger;

  [[nodiscard]] constexpr const SwapKernel& of(Type keyType) const {
    return keyType == Type::Float ? forFloat : forInteger;
  }
};

constexpr SwapKernels kSwapKeys{{40, 17, {3, 13}, {13, 13}}, {42, 22, {3, 17}, {12, 12}}};
constexpr SwapKernels kSwapWithValues{{23, 4, {11, 11}, {8, 11}}, {43, 30, {5, 22}, {17, 17}}};
constexpr SwapKernels kSwapBreakingTies{{45, 30, {6, 24}, {25, 25}}, {49, 30, {7, 25}, {27, 27}}};

/// The numbers that precede the entries in a worker's list.
constexpr std::size_t kSwapHeaderSize = 5;

struct SwapHeader {
  Count firstRun;    ///< A worker may start in the middle of a run.
  Count untilChange; ///< Pairs before the order first changes.
};

[[noreturn, gnu::cold, gnu::noinline]] void rejectSwapListLength(const Vertex& v, List list) {
  v.reject("worklists", fmt::format("has a row of {} numbers; each needs a header of 5, the first "
                                    "being its entries minus one, and then 2 for each entry",
                                    list.size()));
}

SwapHeader readSwapHeader(const Vertex& v, List list, Count period) {
  constexpr Count kHalfWord = 1U << 16U;
  const Run entries = inVectors(minusOrZero(list.size(), kSwapHeaderSize), 2);
  if (entries.vectors == 0 || entries.leftover != 0 || entries.vectors - 1 != list[0]) {
    rejectSwapListLength(v, list);
  }
  v.require(max(list[2], list[3]) < kHalfWord, "worklists",
            "needs 16-bit halves, at most 65535, as the third and fourth numbers of each row");
  const Count done = (list[2] + list[3] * kHalfWord) / 2;
  v.require(done <= period, "worklists",
            "starts a worker past the change of order; the pairs done must be at most "
            "'distanceToChangeOrder'");
  return {.firstRun = list[4], .untilChange = period - done};
}

Estimate swapsOfWorker(const Vertex& v, const SwapKernel& kernel, List list, Count period) {
  const SwapHeader header = readSwapHeader(v, list, period);
  Estimate total{.cycles = kernel.setup};
  for (std::size_t at = kSwapHeaderSize; at != list.size(); at += 2) {
    const Count distance = list[at];
    const Count pairs = list[at + 1];
    const Count firstRun = at == kSwapHeaderSize ? header.firstRun : min(distance, pairs);
    v.require(distance != 0, "worklists", "needs a distance of at least 1 in each entry");
    v.require(firstRun <= pairs, "worklists",
              "needs a first run (a row's fifth number) of at most its first entry's pairs");
    const Count runs = 1 + ceilDiv(pairs - firstRun, distance);
    const Count orderChanges =
        pairs < header.untilChange ? 0 : 1 + (pairs - header.untilChange) / period;
    total.cycles +=
        kernel.perEntry + kernel.runs.cycles(runs) + kernel.pairs.cycles(pairs) + 2 * orderChanges;
    total.flops += pairs;
  }
  return total;
}

Estimate swapsOfAllWorkers(const Vertex& v, const IpuTarget& ipu, const SwapKernel& kernel) {
  constexpr Count kSupervisor = 19;
  const Rows worklists = v.rows("worklists");
  const Count period = v.number("distanceToChangeOrder");
  v.require(worklists.size() <= ipu.workerContexts, "worklists",
            "has more rows than the target has workers; give at most one row for each");
  Count busiest;
  Count comparisons;
  for (const List list : worklists) {
    const Estimate worker = swapsOfWorker(v, kernel, list, period);
    busiest = max(busiest, worker.cycles);
    comparisons += worker.flops;
  }
  return {.cycles = onAllWorkers(ipu, kSupervisor, busiest), .flops = comparisons};
}

Estimate compareAndSwap(const Vertex& v, const IpuTarget& ipu, Type keyType) {
  return swapsOfAllWorkers(v, ipu, kSwapKeys.of(keyType));
}

Estimate compareAndSwapWithValues(const Vertex& v, const IpuTarget& ipu, Type keyType,
                                  Type /*valueType*/, bool valuesBreakTies) {
  return swapsOfAllWorkers(v, ipu,
                           (valuesBreakTies ? kSwapBreakingTies : kSwapWithValues).of(keyType));
}

Combinations heapSortPairs() {
  using enum Type;
  return oneOf(Half, Float, Int) * oneOf(Half, Float, Int) + oneOf(Half, Float) * only(UnsignedInt);
}

Combinations swappedTypes() { return oneOf(Type::Float, Type::Int, Type::UnsignedInt); }

Combinations swappedPairs() {
  using enum Type;
  return (only(Float) * swappedTypes() + oneOf(Int, UnsignedInt) * only(Float)) *
             only(false, false) +
         swappedTypes() * swappedTypes() * only(true) * oneOf(false, true);
}

FieldSpecs swapFields(bool hasValues) {
  FieldSpecs fields{
      field::rows("worklists",
                  "For each busy worker: entries minus one; its first offset; the low and high 16 "
                  "bits of twice the pairs done since the order changed, plus the order; pairs in "
                  "its first run; then for each entry a distance and a number of pairs")
          .forExample(std::vector<std::vector<std::uint64_t>>{{0, 0, 1, 0, 4, 4, 8},
                                                              {0, 16, 0, 0, 4, 4, 8}}),
      field::number("distanceToChangeOrder", "Pairs between changes of the sorting order")
          .atLeast(1)
          .forExample(8),
      field::number("keys", "Elements being sorted").optional()};
  if (hasValues) {
    fields.push_back(field::number("values", "Elements that move with them").sameAs("keys"));
  }
  return fields;
}

} // namespace

void addSorts(Registry& registry) {
  registry.add({
      .name = "popops::HeapSortVertex",
      .summary = "Sorts a vector in place, on one worker",
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Half, Type::Float, Type::Int); },
      .fields = FieldSpecs{field::number("out", "Elements to sort")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<heapSort>(),
  });
  registry.add({
      .name = "popops::HeapSortVertexKV",
      .summary = "Sorts keys and their values in place, on one worker",
      .parameters = {"keyType", "valueType"},
      .combinations = heapSortPairs,
      .fields = FieldSpecs{field::number("key", "Elements to sort"),
                           field::number("value", "Elements that move with them").sameAs("key")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<heapSortWithValues>(),
  });
  const std::vector<std::string> swapSlips{
      "Every entry of a worklist starts as far from a change of order as the first does.",
      "Comparisons of integers are counted as flops."};
  registry.add({
      .name = "popops::CompareAndSwapAtDistance",
      .summary = "One step of a bitonic sort, on all workers",
      .parameters = {"keyType"},
      .combinations = swappedTypes,
      .fields = swapFields(false),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = swapSlips,
      .estimator = Estimator::of<compareAndSwap>(),
  });
  registry.add({
      .name = "popops::CompareAndSwapAtDistanceKeyVal",
      .summary = "One step of a bitonic sort of keys and their values, on all workers",
      .parameters = {"keyType", "valueType", "valuesAreSecondaryKey", "sortValuesInReverseOrder"},
      .combinations = swappedPairs,
      .fields = swapFields(true),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = swapSlips,
      .estimator = Estimator::of<compareAndSwapWithValues>(),
  });
}

} // namespace vcost::popops
