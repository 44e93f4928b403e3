// Products whose sparse pattern is known when the program is compiled, so nothing is searched.

#include "popsparse/families.hpp"
#include "popsparse/product.hpp"

namespace vcost::popsparse {
namespace {

/// A worker's loops over the non-zeros of a row.
struct StaticKernel {
  struct Special {
    Count setup;
    ipu::PipelinedLoop row;
  };

  Special oneVector;  ///< For exactly that many columns.
  Special twoVectors; ///< Likewise.
  Count setup;
  Count perRow;
  ipu::PipelinedLoop pairOfVectors;
  ipu::PipelinedLoop rest;
};

constexpr StaticKernel kStaticFloat{.oneVector = {29, {5, 2}},
                                    .twoVectors = {30, {6, 3}},
                                    .setup = 31,
                                    .perRow = 12,
                                    .pairOfVectors = {10, 3},
                                    .rest = {10, 2}};
constexpr StaticKernel kStaticHalf{.oneVector = {31, {7, 2}},
                                   .twoVectors = {31, {8, 3}},
                                   .setup = 33,
                                   .perRow = 11,
                                   .pairOfVectors = {14, 3},
                                   .rest = {9, 2}};

ProductCycles staticElements(const Vertex& /*v*/, const IpuTarget& ipu, const Product& product) {
  const StaticKernel& kernel = product.isFloat() ? kStaticFloat : kStaticHalf;
  const Count rows = ceilDiv(product.rows, ipu.workerContexts);
  const Count nonZeros = product.nonZerosPerRow;
  const Count pair = 2 * product.lanes();
  if (product.columns == product.lanes() || product.columns == pair) {
    const StaticKernel::Special& special =
        product.columns == pair ? kernel.twoVectors : kernel.oneVector;
    return {.supervisor = 0, .worker = special.setup + rows * special.row.cycles(nonZeros)};
  }
  const auto [pairs, rest] = ipu::inVectors(product.columns, pair);
  const Count perRow = kernel.perRow + pairs * kernel.pairOfVectors.cycles(nonZeros) +
                       ipu::when(rest != 0, kernel.rest.cycles(nonZeros));
  return {.supervisor = 0, .worker = kernel.setup + rows * perRow};
}

/// A worker that streams `columns` through each block.
constexpr SparseWalk staticBlockWalk(const Product& product, Count columns) {
  const auto stream = [&](ipu::PipelinedLoop loop) { return loop.cycles(columns); };
  if (!product.isFloat()) {
    if (product.blockSize == 4) {
      return {.setup = 17,
              .perRow = 1,
              .perNonZero = stream({.first = columns <= 2 ? 8 : 14, .next = 1})};
    }
    const Count perBlock = product.blockSize == 8 ? stream({.first = 14, .next = 2})
                                                  : stream({.first = 19, .next = 4});
    return {.setup = 13, .perRow = 1, .perNonZero = perBlock};
  }
  if (product.blockSize == 4) {
    return {.setup = 13, .perRow = 1, .perNonZero = stream({.first = 12, .next = 4})};
  }
  if (product.blockSize == 8) {
    return {.setup = 13, .perRow = 4, .perNonZero = stream({.first = 19, .next = 8})};
  }
  constexpr Count kHalvesOfBlock = 2;
  return {.setup = 16,
          .perRow = 4,
          .perNonZero = kHalvesOfBlock * stream({.first = columns == 1 ? 29 : 37, .next = 8})};
}

ProductCycles staticBlocks(const Vertex& /*v*/, const IpuTarget& ipu, const Product& product) {
  constexpr Count kStartWorkers = 16;
  const SparseWalk supervisor{
      .setup = 30, .perRow = 17, .perNonZero = product.blockLoadCycles() + kStartWorkers};
  const SparseWalk worker = staticBlockWalk(product, ceilDiv(product.columns, ipu.workerContexts));
  return {supervisor.cycles(product), worker.cycles(product)};
}

} // namespace

void addStaticProducts(Registry& registry) {
  registry.add(
      elementProduct({.name = "popsparse::StaticSparseDenseElementWise",
                      .summary = "Multiplies a sparse matrix with a fixed pattern by a dense one"},
                     ProductKind::Static, staticElements));
  registry.add(blockProduct(
      {.name = "popsparse::StaticSparseDenseMatMulBlock",
       .summary = "Multiplies a sparse matrix with a fixed pattern of blocks by a dense one",
       .slips = {"The number of conv units is not priced."}},
      ProductKind::Static, staticBlocks));
}

} // namespace vcost::popsparse
