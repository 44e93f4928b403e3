// Products of a sparse matrix of blocks and a dense one. The supervisor loads each block into the
// conv units, and the workers then stream their shares of the dense columns through it.

#include "popsparse/families.hpp"
#include "popsparse/product.hpp"

#include <array>

namespace vcost::popsparse {
namespace {

struct BlockStream {
  Count setup;
  std::array<Count, 3> fillAndDrain; ///< For one column, for two, and for more.
  Count perColumn;
};

/// With fewer than 16 conv units, a block of 16 rows goes through them in two halves.
Count passesPerBlock(const IpuTarget& ipu, const Product& product) {
  constexpr Count kLargestBlock = 16;
  return product.blockSize == kLargestBlock &&
                 ipu.convUnits(product.input, product.partials) < kLargestBlock
             ? 2
             : 1;
}

constexpr BlockStream blockStream(const Product& product, Count passes) {
  if (product.blockSize == 4) {
    constexpr BlockStream kFloat{.setup = 26, .fillAndDrain = {14, 14, 14}, .perColumn = 4};
    constexpr BlockStream kMixed{.setup = 26, .fillAndDrain = {17, 18, 19}, .perColumn = 2};
    constexpr BlockStream kHalf{.setup = 26, .fillAndDrain = {15, 16, 17}, .perColumn = 2};
    return ofPrecision(product, kFloat, kMixed, kHalf);
  }
  if (product.blockSize == 8) {
    constexpr BlockStream kFloat{.setup = 23, .fillAndDrain = {22, 22, 23}, .perColumn = 8};
    constexpr BlockStream kMixed{.setup = 20, .fillAndDrain = {22, 23, 23}, .perColumn = 4};
    constexpr BlockStream kHalf{.setup = 23, .fillAndDrain = {19, 20, 20}, .perColumn = 4};
    return ofPrecision(product, kFloat, kMixed, kHalf);
  }
  constexpr BlockStream kWholeHalf{.setup = 22, .fillAndDrain = {22, 23, 22}, .perColumn = 4};
  constexpr BlockStream kOther{.setup = 23, .fillAndDrain = {24, 25, 24}, .perColumn = 4};
  return product.partials == Type::Half && passes == 1 ? kWholeHalf : kOther;
}

/// In the forward pass the blocks of a row share their results, so a worker keeps its pointer to
/// them.
template <bool KeepsRow>
ProductCycles streamBlocks(const Vertex& v, const IpuTarget& ipu, const Product& product) {
  constexpr Count kEntry = 42;
  constexpr Count kPerBucket = 102;
  constexpr Count kFindBlock = 3;
  constexpr Count kStartWorkers = 12;
  constexpr Count kSavedByKeeping = KeepsRow ? 3 : 0;
  const Count passes = passesPerBlock(ipu, product);
  const SparseWalk supervisor{.setup = kEntry + kPerBucket * v.number("buckets"),
                              .perRow = KeepsRow ? 1 : 0,
                              .perNonZero =
                                  kFindBlock + product.blockLoadCycles() + passes * kStartWorkers};

  const BlockStream stream = blockStream(product, passes);
  const Count columns = ceilDiv(product.columns, ipu.workerContexts);
  const Count fillAndDrain =
      stream.fillAndDrain.at(min(columns, stream.fillAndDrain.size()).value() - 1);
  const SparseWalk worker{
      .setup = stream.setup,
      .perNonZero = passes * (fillAndDrain - kSavedByKeeping + stream.perColumn * columns)};
  return {supervisor.cycles(product), worker.cycles(product)};
}

} // namespace

void addBlockProducts(Registry& registry) {
  registry.add(blockProduct({.name = "popsparse::SparseDenseMatMulBlock",
                             .summary = "Multiplies a sparse matrix of blocks by a dense one",
                             .slips = {kFloat16Slip}},
                            ProductKind::Dynamic, streamBlocks<true>));
  registry.add(blockProduct({.name = "popsparse::SparseDenseMatMulBlockGradA",
                             .summary = "Multiplies the transpose of a sparse matrix of blocks by "
                                        "a dense one, walking the rows of the matrix itself",
                             .slips = {kFloat16Slip}},
                            ProductKind::Dynamic, streamBlocks<false>));
}

} // namespace vcost::popsparse
