// The cycles of the array are the stall-free ones of SCALE-Sim.

#include "systolic/matmul.hpp"

#include "systolic/array.hpp"

#include <cmath>

namespace vcost::systolic {
namespace {

struct Product {
  Count m;
  Count n;
  Count k;
};

/// Two extents of a product lie across the array, and the third streams through it.
struct Mapping {
  Count overRows;
  Count overColumns;
  Count streamed;
  /// Whether the cells are loaded, a row a cycle, before the stream starts.
  bool preloads;
};

Mapping mappingOf(const Product& product, Dataflow dataflow) {
  const auto [m, n, k] = product;
  if (dataflow == Dataflow::OutputStationary) {
    return {.overRows = m, .overColumns = n, .streamed = k, .preloads = false};
  }
  const bool holdsWeights = dataflow == Dataflow::WeightStationary;
  return {.overRows = k,
          .overColumns = holdsWeights ? n : m,
          .streamed = holdsWeights ? m : n,
          .preloads = true};
}

/// A product larger than the array is cut into folds, and each takes the time of a full one.
Count arrayCycles(const Product& product, const Array& array) {
  const Mapping mapping = mappingOf(product, array.dataflow);
  const Count folds =
      ceilDiv(mapping.overRows, array.rows) * ceilDiv(mapping.overColumns, array.columns);
  const Count preload = mapping.preloads ? array.rows : 0;
  const Count toFarCorner = (array.rows - 1) + (array.columns - 1);
  return folds * (preload + mapping.streamed + toFarCorner);
}

Estimate matmul(const Vertex& v, const Array& array, Element type) {
  const Count batch = v.number("b");
  const Product product{v.number("m"), v.number("n"), v.number("k")};
  const auto [m, n, k] = product;
  const Count bytes =
      minusOrZero(batch * (m * k + k * n + m * n) * (bitsOf(type) / 8), v.number("residentBytes"));

  const Count launch = v.part("launch", array.launchCycles);
  const Count inArray = v.part("array", batch * arrayCycles(product, array));
  const Count inMemory =
      v.part("memory", Count::floor(std::ceil(bytes.real() * array.cyclesPerByte)));
  if (Explanation* explanation = v.explanation()) {
    explanation->notes.emplace_back(inMemory > inArray
                                        ? "bound by memory; the array works meanwhile"
                                        : "bound by the array; memory works meanwhile");
  }
  if (Parts* parts = v.parts()) {
    *parts = {.launch = launch, .memory = minusOrZero(inMemory, inArray)};
  }
  return {.cycles = launch + max(inArray, inMemory), .flops = 2 * batch * m * n * k};
}

Combinations cellTypes() {
  Combinations types;
  for (const Element type : kCellTypes) {
    types += only(type);
  }
  return types;
}

} // namespace

Family matmulFamily() {
  return {.name = "systolic::Matmul",
          .summary =
              "Matrix products on a systolic array: b times [m,k] x [k,n]. They take the time "
              "of the array or, if that is longer, of moving each matrix to or from memory once",
          .parameters = {"type"},
          .combinations = cellTypes,
          .fields =
              FieldSpecs{field::number("b", "Products, one after another").atLeast(1).byDefault(1),
                         field::number("m", "Rows of the input and of the result").atLeast(1),
                         field::number("n", "Columns of the weights and of the result").atLeast(1),
                         field::number("k", "Length of each sum").atLeast(1),
                         field::number("residentBytes",
                                       "Of the matrices' bytes, those that are on the chip")
                             .byDefault(0)},
          .runsOn = RunsOn::Device,
          .fidelity = Fidelity::Detailed,
          .estimator = Estimator::of<matmul>()};
}

} // namespace vcost::systolic
