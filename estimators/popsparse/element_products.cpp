// Products of a sparse matrix of single elements and a dense one. A worker passes over the
// non-zeros of a row once for each vector of dense columns.

#include "popsparse/families.hpp"
#include "popsparse/product.hpp"
#include "popsparse/worker_shares.hpp"

namespace vcost::popsparse {
namespace {

/// The forward pass and the gradient of its input have kernels of one shape.
struct ElementKernel {
  SparseWalk oneVector;  ///< A loop of its own for exactly that many columns.
  SparseWalk twoVectors; ///< Likewise.
  SparseWalk general;    ///< Without its passes, which cost the following to enter.
  Count pairsEntry;
  Count vectorEntry;
  Count elementsEntry;
};

constexpr ElementKernel kForwardFloat{.oneVector = {27, 11, 2},
                                      .twoVectors = {25, 13, 3},
                                      .general = {30, 14},
                                      .pairsEntry = 12,
                                      .vectorEntry = 8,
                                      .elementsEntry = 8};
constexpr ElementKernel kForwardHalf{.oneVector = {30, 11, 2},
                                     .twoVectors = {28, 15, 3},
                                     .general = {33, 12},
                                     .pairsEntry = 16,
                                     .vectorEntry = 13,
                                     .elementsEntry = 11};
constexpr ElementKernel kBackwardFloat{.oneVector = {25, 11, 2},
                                       .twoVectors = {23, 13, 3},
                                       .general = {33, 14},
                                       .pairsEntry = 10,
                                       .vectorEntry = 8,
                                       .elementsEntry = 8};
constexpr ElementKernel kBackwardHalf{.oneVector = {28, 11, 2},
                                      .twoVectors = {26, 15, 3},
                                      .general = {32, 11},
                                      .pairsEntry = 14,
                                      .vectorEntry = 13,
                                      .elementsEntry = 10};

constexpr SparseWalk elementWalk(const ElementKernel& kernel, const Product& share) {
  constexpr Count kPerPair = 3;
  constexpr Count kPerLoad = 2;
  constexpr Count kFloatTailBranch = 2;
  const auto [vectors, elements] = ipu::inVectors(share.columns, share.lanes());
  if (elements == 0 && vectors <= 2) {
    return vectors == 1 ? kernel.oneVector : kernel.twoVectors;
  }
  const bool hasOddVector = vectors % 2 != 0;
  SparseWalk walk = kernel.general;
  walk.addPass(vectors >= 2, kernel.pairsEntry, kPerPair * (vectors / 2));
  // A slip: in float, the one vector that is left over costs as much as all of them.
  walk.addPass(hasOddVector, kernel.vectorEntry, kPerLoad * (share.isFloat() ? vectors : 1));
  walk.addPass(elements != 0, kernel.elementsEntry, kPerLoad * elements);
  walk.perRow += ipu::when(share.isFloat() && (hasOddVector || elements != 0), kFloatTailBranch);
  return walk;
}

Count busiestShare(const ElementKernel& kernel, const IpuTarget& ipu, const Product& product) {
  const WorkerShares shares(product.rows, ceilDiv(product.columns, product.lanes()),
                            ipu.workerContexts);
  Count busiest;
  for (const auto& [rows, vectors] : shares.all()) {
    Product share = product;
    share.rows = rows;
    share.columns = min(vectors * product.lanes(), product.columns);
    busiest = max(busiest, elementWalk(kernel, share).cycles(share));
  }
  return busiest;
}

Count bucketSearch(const Vertex& v, Count perBucket) {
  constexpr Count kEntry = 30;
  return kEntry + perBucket * v.number("buckets");
}

ProductCycles elementsForward(const Vertex& v, const IpuTarget& ipu, const Product& product) {
  constexpr Count kPerBucket = 93;
  return {bucketSearch(v, kPerBucket),
          busiestShare(product.isFloat() ? kForwardFloat : kForwardHalf, ipu, product)};
}

ProductCycles elementsBackward(const Vertex& v, const IpuTarget& ipu, const Product& product) {
  constexpr Count kPerBucket = 92;
  return {bucketSearch(v, kPerBucket),
          busiestShare(product.isFloat() ? kBackwardFloat : kBackwardHalf, ipu, product)};
}

/// Each non-zero scales a dense row, and adds it to a row of the result.
constexpr SparseWalk scatteringWalk(const Product& product) {
  constexpr Count kVectorLoopEntry = 2;
  const auto [vectors, elements] = ipu::inVectors(product.columns, product.lanes());
  if (!product.isFloat() && elements == 0 && vectors <= 2) {
    constexpr SparseWalk kOneVector{.setup = 20, .perRow = 21, .perNonZero = 7};
    constexpr SparseWalk kTwoVectors{.setup = 20, .perRow = 18, .perNonZero = 10};
    return vectors == 1 ? kOneVector : kTwoVectors;
  }
  SparseWalk walk = product.isFloat() ? SparseWalk{.setup = 23, .perRow = 32}
                                      : SparseWalk{.setup = 26, .perRow = 30};
  const Count perVector = product.isFloat() ? 3 : 5;
  const ipu::PipelinedLoop tail{.first = product.isFloat() ? 4 : 8, .next = 3};
  walk.perNonZero =
      ipu::when(vectors != 0, kVectorLoopEntry) + perVector * vectors + tail.cycles(elements);
  return walk;
}

/// Two rows may add to the same result, so the workers share the non-zeros of one row at a time.
ProductCycles elementsTransposed(const Vertex& v, const IpuTarget& ipu, const Product& product) {
  constexpr Count kPerBucket = 112;
  const Count nonZeros = product.rows * ceilDiv(product.nonZerosPerRow, ipu.workerContexts);
  return {bucketSearch(v, kPerBucket), scatteringWalk(product).cycles(product.rows, nonZeros)};
}

constexpr const char* kOddVectorSlip = "In float, a last pair of columns that does not fill four "
                                       "costs as much as all the columns would in pairs.";

} // namespace

void addElementProducts(Registry& registry) {
  registry.add(elementProduct({.name = "popsparse::SparseDenseMatMulElementWise",
                               .summary = "Multiplies a sparse matrix by a dense one",
                               .slips = {kOddVectorSlip}},
                              ProductKind::Dynamic, elementsForward));
  registry.add(elementProduct({.name = "popsparse::SparseDenseMatMulGradAElementWise",
                               .summary = "Multiplies a sparse matrix's transpose, whose rows have "
                                          "an index of their own, by a dense one",
                               .slips = {kOddVectorSlip}},
                              ProductKind::Dynamic, elementsBackward));
  registry.add(elementProduct({.name = "popsparse::SparseDenseMatMulElementWiseTranspose",
                               .summary = "Multiplies a sparse matrix's transpose by a dense one, "
                                          "walking the rows of the matrix itself"},
                              ProductKind::Dynamic, elementsTransposed));
}

} // namespace vcost::popsparse
