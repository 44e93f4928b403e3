// Gradients of sparse weights: a product of two dense matrices, worked out only at the non-zeros.

#include "popsparse/families.hpp"
#include "popsparse/product.hpp"

namespace vcost::popsparse {
namespace {

/// The supervisor's search of the one bucket that such a vertex has.
constexpr Count kGradientSearch = 101;

/// The non-zeros are dealt out in order and in equal runs, which may start and end within a row.
Count busiestRun(const SparseWalk& walk, const IpuTarget& ipu, const Product& product) {
  const Count all = product.rows * product.nonZerosPerRow;
  const Count run = ceilDiv(all, ipu.workerContexts);
  Count busiest;
  for (Count first = 0; first < all; first += run) {
    const Count end = min(first + run, all);
    const Count rows = ceilDiv(end, product.nonZerosPerRow) - first / product.nonZerosPerRow;
    busiest = max(busiest, walk.cycles(rows, end - first));
  }
  return busiest;
}

/// Each non-zero is a dot product along the columns.
constexpr SparseWalk dotProductWalk(const Product& product) {
  const auto [vectors, elements] = ipu::inVectors(product.columns, product.lanes());
  const bool isFloat = product.isFloat();
  if (elements == 0 && vectors == 1) {
    return {.setup = 32, .perRow = isFloat ? 7 : 10, .perNonZero = 4};
  }
  if (elements == 0 && vectors == 2) {
    return {.setup = 30, .perRow = isFloat ? 9 : 11, .perNonZero = 5};
  }
  SparseWalk walk = isFloat ? SparseWalk{.setup = 34, .perRow = 9, .perNonZero = 9}
                            : SparseWalk{.setup = 35, .perRow = 8, .perNonZero = 11};
  const ipu::Tail tail{.perWord = isFloat ? 1 : 3, .halfWord = 4};
  walk.perNonZero += vectors + tail.cycles(elements, product.input);
  return walk;
}

ProductCycles elementGradient(const Vertex& /*v*/, const IpuTarget& ipu, const Product& product) {
  return {kGradientSearch, busiestRun(dotProductWalk(product), ipu, product)};
}

/// A worker adds up a block as one outer product for each column.
struct OuterProducts {
  Count setup;
  Count perRow = 9;
  Count perBlock;
  Count perColumn;
};

constexpr OuterProducts outerProducts(const Product& product) {
  if (product.blockSize == 4) {
    constexpr OuterProducts kFloat{.setup = 27, .perBlock = 45, .perColumn = 12};
    constexpr OuterProducts kMixed{.setup = 26, .perBlock = 33, .perColumn = 6};
    constexpr OuterProducts kHalf{.setup = 26, .perBlock = 29, .perColumn = 6};
    return ofPrecision(product, kFloat, kMixed, kHalf);
  }
  if (product.blockSize == 8) {
    constexpr OuterProducts kFloat{.setup = 24, .perRow = 7, .perBlock = 208, .perColumn = 48};
    constexpr OuterProducts kHalf{.setup = 26, .perBlock = 113, .perColumn = 24};
    return product.isFloat() ? kFloat : kHalf;
  }
  return {.setup = 27, .perBlock = product.partials == Type::Float ? 505 : 441, .perColumn = 96};
}

ProductCycles blockGradient(const Vertex& /*v*/, const IpuTarget& ipu, const Product& product) {
  const OuterProducts kernel = outerProducts(product);
  const SparseWalk walk{kernel.setup, kernel.perRow,
                        kernel.perBlock + kernel.perColumn * product.columns};
  return {kGradientSearch, busiestRun(walk, ipu, product)};
}

/// With the conv units, all workers share each block, and take its columns a slice at a time.
struct SliceLoop {
  Count setup = 5;
  ipu::PipelinedLoop slices;
  Count startWorkers = 8; ///< On the supervisor, for each slice.
};

SliceLoop sliceLoop(const IpuTarget& ipu, const Product& product) {
  if (product.blockSize == 4) {
    constexpr SliceLoop kFloat{.slices = {20, 19}};
    constexpr SliceLoop kMixed{.slices = {17, 15}};
    constexpr SliceLoop kHalf{.slices = {15, 14}};
    return ofPrecision(product, kFloat, kMixed, kHalf);
  }
  if (product.blockSize == 8) {
    return product.isFloat() ? SliceLoop{.slices = {33, 31}} : SliceLoop{.slices = {27, 23}};
  }
  constexpr SliceLoop kOnePass{.slices = {32, 28}};
  constexpr SliceLoop kTwoMixedPasses{.setup = 6, .slices = {62, 60}, .startWorkers = 17};
  constexpr SliceLoop kTwoHalfPasses{.slices = {58, 56}, .startWorkers = 17};
  return ipu.convUnits(product.input, product.partials) == 4
             ? ofPrecision(product, kOnePass, kTwoMixedPasses, kTwoHalfPasses)
             : kOnePass;
}

ProductCycles convUnitGradient(const Vertex& /*v*/, const IpuTarget& ipu, const Product& product) {
  // The supervisor prepares each turn after the first while some workers are still busy.
  constexpr ipu::PipelinedLoop kRows{.first = 23, .next = 8};
  constexpr ipu::PipelinedLoop kBlocks{.first = 32, .next = 10};
  constexpr ipu::PipelinedLoop kSlices{.first = 15, .next = 4};
  constexpr Count kVectorsInSlice = 4;
  const SliceLoop loop = sliceLoop(ipu, product);
  const Count slices = ceilDiv(product.columns, kVectorsInSlice * product.lanes());
  const Count loadSlice = 2 * product.blockSize;
  const SparseWalk supervisor{.setup = kGradientSearch + kRows.cycles(product.rows),
                              .perRow = kBlocks.cycles(product.nonZerosPerRow),
                              .perNonZero = kSlices.cycles(slices) +
                                            slices * (loadSlice + loop.startWorkers)};
  const SparseWalk worker{.setup = loop.setup, .perNonZero = loop.slices.cycles(slices)};
  return {supervisor.cycles(product), worker.cycles(product)};
}

} // namespace

void addGradients(Registry& registry) {
  registry.add(
      elementProduct({.name = "popsparse::SparseDenseMatMulGradWElementWise",
                      .summary = "Works out the gradient of each non-zero of a sparse matrix"},
                     ProductKind::Gradient, elementGradient));
  registry.add(blockProduct({.name = "popsparse::SparseDenseMatMulBlockGradW",
                             .summary = "Works out the gradient of each block of a sparse matrix",
                             .slips = {kFloat16Slip}},
                            ProductKind::Gradient, blockGradient));
  registry.add(blockProduct(
      {.name = "popsparse::SparseDenseMatMulBlockAmpGradW",
       .summary = "Works out the gradient of each block of a sparse matrix with the conv units",
       .slips = {kFloat16Slip, "Blocks of 16 are charged a second pass only with 4 conv units, "
                               "though 8 need one too."}},
      ProductKind::Gradient, convUnitGradient));
}

} // namespace vcost::popsparse
