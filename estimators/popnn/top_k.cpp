// The K largest values, kept in a heap. The input is taken to be ascending, which is the worst
// case: every element enters the heap.

#include "common/loops.hpp"
#include "popnn/families.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <cstdint>

namespace vcost::popnn {
namespace {

using namespace ipu;

constexpr std::uint64_t kLargestHeap = 65535;
constexpr Count kTopKSetup = 12;

/// Cycles to move one element through a heap of this size.
double siftCycles(Count heapSize) { return 20 * std::log(heapSize.real()); }

/// The running sums of siftCycles. Each term is truncated, so they have no closed form. No term
/// is within 2^-17 of the next integer, so below 2^37 cycles truncating the total is the same.
class SiftSums {
public:
  SiftSums() {
    for (std::size_t size = 1; size != sums_.size(); ++size) {
      sums_.at(size) = sums_.at(size - 1) + static_cast<std::uint32_t>(siftCycles(size));
    }
  }

  [[nodiscard]] Count upTo(Count heapSize) const { return sums_.at(heapSize.value()); }

private:
  std::array<std::uint32_t, kLargestHeap + 1> sums_{};
};

/// One sift at each heap size from 1 to `heapSize`.
Count siftsUpTo(Count heapSize) {
  static const SiftSums kSums;
  return kSums.upTo(heapSize);
}

struct HeapSelection {
  Count elements;
  Count k;
  bool sorted;

  /// The cycle at which a selection that begins at `start` ends. PopLibs adds the replacements to
  /// its running total as doubles, so their rounding depends on that total.
  [[nodiscard]] Count endsAt(Count start) const {
    constexpr Count kFirstPush = 23;
    constexpr Count kPush = 13;
    constexpr Count kPop = 10;
    constexpr Count kStore = 8;
    // With fewer than K elements the heap stays small, and the output is padded.
    const Count kept = min(k, elements);
    const Count filled = start + kFirstPush + kPush * (kept - 1) + siftsUpTo(kept - 1);
    const double replacing = (elements - kept).real() * (kPush.real() + siftCycles(kept));
    return Count::floor(filled.real() + replacing) + kStore * k +
           when(sorted, kPop * kept + siftsUpTo(kept));
  }
};

Estimate topKGather(const Vertex& v, const IpuTarget& ipu, Type /*type*/, bool sorted) {
  const HeapSelection selection{v.number("activations"), v.number("numK"), sorted};
  const Count chunk = std::uint64_t{1} << v.number("divisorLog2").value();
  if (const Count least = ceilDiv(selection.elements, ipu.workerContexts); chunk < least) {
    v.reject("divisorLog2",
             fmt::format("gives chunks of {}, but one for each worker must cover {} elements: "
                         "they need at least {}",
                         chunk.value(), selection.elements.value(), least.value()));
  }
  Count cycles = kTopKSetup;
  // At most one pass for each worker.
  for (Count left = ceilDiv(selection.elements, chunk); left != 0; left -= 1) {
    cycles = selection.endsAt(cycles);
  }
  return {.cycles = cycles};
}

Estimate topKSparse(const Vertex& v, const IpuTarget& /*ipu*/, Type /*type*/, bool sorted) {
  const HeapSelection selection{v.number("activations"), v.number("numK"), sorted};
  v.require(selection.k <= selection.elements, "numK",
            "must be at most 'activations': this vertex does not pad its output");
  return {.cycles = selection.endsAt(kTopKSetup)};
}

Combinations topKVariants() {
  return oneOf(Type::Half, Type::Float, Type::Int, Type::UnsignedInt) * oneOf(false, true);
}

FieldSpec valuesToKeep() {
  return field::number("numK", "How many of the largest values to keep")
      .between(1, kLargestHeap)
      .forExample(5);
}

FieldSpec sortFlag() {
  return field::boolean("shouldSort", "Whether a vertex that can sort does; it is always charged")
      .optional();
}

constexpr const char* kHeapDepthSlip =
    "A heap's depth is taken as the natural logarithm of its size, not the binary one, and each "
    "step drops its fraction of a cycle.";

} // namespace

void addTopK(Registry& registry) {
  registry.add({
      .name = "popnn::ReduceMaxNClassGather",
      .summary = "Finds the K largest values in each chunk of a vector, on one worker",
      .parameters = {"type", "sorted"},
      .combinations = topKVariants,
      .fields =
          FieldSpecs{
              field::number("activations", "Elements to search").forExample(1024), valuesToKeep(),
              field::number("divisorLog2", "Elements in each chunk, as a power of two")
                  .atMost(31)
                  .forExample(8),
              field::number("size", "The stored element count").sameAs("activations"),
              field::number("index", "The class of the first element").optional(),
              field::number("maxValues", "Values found, K for each chunk").optional(),
              field::number("maxValuesIndices", "Classes found, K for each chunk").optional(),
              sortFlag()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .slips = {"Every chunk pays for a search of the whole input.", kHeapDepthSlip},
      .estimator = Estimator::of<topKGather>(),
  });
  registry.add({
      .name = "popnn::ReduceMaxNClassSparse",
      .summary = "Finds the K largest of some labelled values, on one worker",
      .parameters = {"type", "sorted"},
      .combinations = topKVariants,
      .fields =
          FieldSpecs{field::number("activations", "Elements to search").atLeast(1), valuesToKeep(),
                     field::number("labels", "The elements' classes").sameAs("activations"),
                     field::number("maxValues", "Values found").sameAs("numK"),
                     field::number("maxValuesIndices", "Classes found").sameAs("numK"), sortFlag()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .slips = {kHeapDepthSlip},
      .estimator = Estimator::of<topKSparse>(),
  });
}

} // namespace vcost::popnn
