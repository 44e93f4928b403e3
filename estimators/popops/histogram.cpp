#include "common/agreement.hpp"
#include "common/loops.hpp"
#include "common/pointers.hpp"
#include "popops/families.hpp"

namespace vcost::popops {
namespace {

using namespace ipu;

/// A histogram kernel scans its data once for each limit, counting the elements below it.
struct HistogramKernel {
  Count setup;
  Count perLimit;
  Count perPiece; ///< A word or half word that is left over.
};

/// The same kernel for each type.
struct HistogramKernels {
  HistogramKernel forHalf;
  HistogramKernel forFloat;

  [[nodiscard]] constexpr HistogramKernel of(Type type) const {
    return type == Type::Half ? forHalf : forFloat;
  }
};

constexpr HistogramKernels kHistogramOfRows{{22, 24, 3}, {20, 17, 2}};
constexpr HistogramKernels kHistogramSharingLimits{{30, 17, 3}, {30, 11, 2}};
constexpr HistogramKernels kHistogramSharingData{{38, 19, 3}, {37, 17, 3}};

constexpr Count histogramScanCycles(HistogramKernel kernel, Run run, Type type, bool isAbsolute) {
  const Count absolute = when(isAbsolute, 1);
  const Tail tail{.perWord = kernel.perPiece + absolute, .halfWord = kernel.perPiece + absolute};
  return (3 + absolute) * run.vectors + tail.cycles(run.leftover, type);
}

Count histogramLimits(const Vertex& v) {
  const Count bins = v.number("histogramCount");
  requireSize(v, "limits", bins - 1, "one less than 'histogramCount'");
  v.require(!v.has("histogram") || v.number("histogram") >= bins, "histogram",
            "must be at least 'histogramCount'");
  return bins - 1;
}

Count histogramUnpacking(const Vertex& v) {
  return unpackCycles(v.layout("histogram")) + unpackCycles(v.layout("limits"));
}

constexpr Count histogramFlops(Count elements, bool isAbsolute) {
  return elements * (isAbsolute ? 2 : 1);
}

Estimate histogram1D(const Vertex& v, const IpuTarget& ipu, Type type, bool isAbsolute,
                     bool splitByLimits) {
  const Count elements = v.number("data");
  const Count limits = histogramLimits(v);
  const HistogramKernel kernel =
      (splitByLimits ? kHistogramSharingLimits : kHistogramSharingData).of(type);
  const Run run =
      splitOverWorkers(elements, ipu.vectorWidth(type), splitByLimits ? 1 : ipu.workerContexts);
  const Count scans = splitByLimits ? ceilDiv(limits, ipu.workerContexts) : limits;
  // Running totals become bins by subtracting neighbours.
  const Count differences = when(splitByLimits, 2) * limits;
  const Count busiest =
      kernel.setup + histogramUnpacking(v) + differences +
      scans * (kernel.perLimit + histogramScanCycles(kernel, run, type, isAbsolute));
  return {.cycles = onAllWorkers(ipu, 0, busiest), .flops = histogramFlops(elements, isAbsolute)};
}

Estimate histogram2D(const Vertex& v, const IpuTarget& ipu, Type type, bool isAbsolute) {
  const List rowSizes = v.list("data");
  const HistogramKernel kernel = kHistogramOfRows.of(type);
  const Count scan = sumOverRows(rowSizes, [&](Count size) {
    return histogramScanCycles(kernel, inVectors(size, ipu.vectorWidth(type)), type, isAbsolute);
  });
  return {.cycles = kernel.setup + histogramUnpacking(v) + 3 * rowSizes.size() +
                    histogramLimits(v) * (kernel.perLimit + scan),
          .flops = histogramFlops(sum(rowSizes), isAbsolute)};
}

FieldSpecs histogramFields(FieldSpec data) {
  return {std::move(data), field::number("histogramCount", "Bins").atLeast(1).forExample(8),
          field::number("limits", "Boundaries between the bins").optional().pricedByLayout(),
          field::number("histogram", "Counters: one for each bin, or as many for each worker")
              .optional()
              .pricedByLayout()};
}

Combinations histogramInputs() { return oneOf(Type::Half, Type::Float) * oneOf(false, true); }

} // namespace

void addHistograms(Registry& registry) {
  const std::string flopsSlip = "The flops are those of one scan, however many limits there are.";
  registry.add({
      .name = "popops::Histogram1D",
      .summary = "Counts a vector's elements into bins; the workers share the limits or the data",
      .parameters = {"type", "isAbsolute", "splitByLimits"},
      .combinations = [] { return histogramInputs() * oneOf(false, true); },
      .fields = histogramFields(field::number("data", "Elements to count").forExample(1024)),
      .runsOn = RunsOn::Tile,
      .fidelity = Fidelity::Detailed,
      .slips = {flopsSlip},
      .estimator = Estimator::of<histogram1D>(),
  });
  registry.add({
      .name = "popops::Histogram2D",
      .summary = "Counts the elements of several rows into bins, on one worker",
      .parameters = {"type", "isAbsolute"},
      .combinations = histogramInputs,
      .fields = histogramFields(field::list("data", "Elements in each row")),
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .slips = {flopsSlip},
      .estimator = Estimator::of<histogram2D>(),
  });
}

} // namespace vcost::popops
