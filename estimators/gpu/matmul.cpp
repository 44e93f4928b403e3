#include "gpu/families.hpp"
#include "gpu/tile.hpp"
#include "gpu/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace vcost::gpu {
namespace {

/// Before Ampere, only products that were padded beforehand were timed.
constexpr double kOldUnalignedSlowdown = 1.2;

/// How many narrow loads stand for an aligned one, along rows of `extent` elements. Below the full
/// width, libraries have kernels that load 4 bytes and 2.
template <typename Real> Real loadsFor(const Real& extent, Element type) {
  const auto fills = [&](double loadBytes) {
    const Real loads = extent * (bytesOf(type) / loadBytes);
    return floor(loads) == loads;
  };
  return select(fills(kLoadBytes), 1.0, select(fills(4), kLoadBytes / 4.0, kLoadBytes / 2.0));
}

/// For a few rows, narrow weights have a kernel on the FPUs, which needs no tiles.
template <typename Real>
Real widenedVectorSeconds(const Card& card, const ProductNumbers& numbers,
                          const Product<Real>& product) {
  return product.batch * product.n * product.k *
         (numbers.vectorCycles / (card.sms * card.clockHz) +
          2 * product.m / card.fpuFlopsPerSecond());
}

/// The SMs' busy time, in the caller's tile or else in the library's.
template <typename Real>
Real busySeconds(const Kernel<Real>& kernel, const ProductNumbers& numbers,
                 const Operands& operands, const Product<Real>& product,
                 const Misalignment<Real>& slower, const std::optional<TiledProduct>& tiled) {
  if constexpr (kIsScalar<Real>) {
    if (tiled) {
      ProductNumbers slowed = numbers;
      slowed.feedBytesPerCycle /= slower.loads;
      slowed.storeBytesPerCycle /= slower.stores;
      return tiled->seconds(slowed, kernel.details());
    }
  }
  const Tiling<Real> tiling = bestTiling(kernel.card(), numbers, operands, product, slower);
  if (kernel.details() != nullptr) {
    tiling.choice.explain(*kernel.details());
  }
  return operands.isWidened
             ? min(tiling.seconds, widenedVectorSeconds(kernel.card(), numbers, product))
             : tiling.seconds;
}

template <typename Real> Estimate matmul(Vertices<Real>& v, const Target& target, Element type) {
  const Whole<Real> flops = 2 * v.number("b") * v.number("m") * v.number("n") * v.number("k");
  const Product<Real> product{v.number("b").real(), v.number("m").real(), v.number("n").real(),
                              v.number("k").real()};
  const auto& [b, m, n, k] = product;

  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const Operands operands(v, type, kernel);
  std::optional<TiledProduct> tiled; // NOLINT(misc-const-correctness): set for a lone query
  if (const std::optional<Tile> fixed = Tile::of(v.vertex())) {
    if constexpr (kIsScalar<Real>) {
      tiled.emplace(TiledProduct{target, type, operands, product, *fixed});
      if (const std::optional<Estimate> misfit = tiled->misfit(v.vertex())) {
        return *misfit;
      }
      static_cast<void>(kernel.use(tileTuning(target)));
    } else {
      return {}; // The search for the rest of a tile takes one candidate at a time.
    }
  }
  const ProductNumbers& numbers = kernel.use(productTuning(target, type, operands));

  // Kernels on the FPUs, which those for a vector are too, load one element at a time anyway.
  const Truth<Real> needsAlignment = !operands.units.areFpus && m != 1 && n != 1;
  const Real stores = select(needsAlignment, loadsFor(n, type), 1.0);
  const Real loads =
      select(needsAlignment, max(stores, loadsFor(v.boolean("transposed") ? m : k, type)), 1.0);
  // An SM issues loads no faster for their being narrow. Stores lose less, since L2 merges them.
  const bool isOld = card.capability.value_or(kAmpere) < kAmpere;
  const auto slower = isOld ? Misalignment<Real>() : Misalignment<Real>{loads, sqrt(stores)};
  const Real busy = busySeconds(kernel, numbers, operands, product, slower, tiled) *
                    select(isOld && loads != 1, kOldUnalignedSlowdown, 1.0);
  kernel.noteIf(loads != 1, "an operand's rows are no multiple of 16 bytes, so loads are narrow");
  const bool isTraced =
      bitsOf(type) >= 16 && (card.capability == kAmpere || card.capability == kHopper);
  kernel.doubtIf(
      loads != 1 && !isTraced,
      "no timings of this card and type cover a product whose rows are no multiple of 16 bytes");

  const Epilogue epilogue(v, card, type);
  const Real inputs = b * m * k;
  const Real weights = b * k * n;
  const Real bytes = operands.bytes(inputs, weights, b * m * n) + epilogue.bytes;
  const Time<Real> time =
      Time<Real>{.launch = numbers.launchMicroseconds * kMicrosecond} +
      operands.quantising(card, numbers, inputs) +
      working(epilogue.after(busy, operands.units),
              numbers.memory().seconds(card, bytes, operands.coldBytes(weights)), numbers.overlap);
  return kernel.finish(time, {flops.real() / operands.peakFlopsPerSecond, bytes}, flops);
}

[[gnu::flatten]] Estimate estimateMatmul(const Vertex& vertex, const Target& target, Element type) {
  return vectorised(vertex, [&](auto& v) { return matmul(v, target, type); });
}

} // namespace

Family matmulFamily() {
  return {
      .name = "gpu::Matmul",
      .summary = "A batch of matrix products, as a vendor's library runs it. f32 is the FPUs' and "
                 "tf32 the matrix units'",
      .parameters = {"type"},
      .combinations = productTypes,
      .fields = withTileFields(withOperandFields({
          field::number("b", "Products in the batch").atLeast(1).byDefault(1),
          field::number("m", "Rows of the input").atLeast(1).forExample(1024),
          field::number("n", "Columns of the weights").atLeast(1).forExample(4096),
          field::number("k", "The extent that is summed over").atLeast(1).forExample(512),
          field::boolean("transposed",
                         "Whether the input is stored as k x m, as for a weight's gradient")
              .byDefault(false),
      })),
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = estimateMatmul,
  };
}

} // namespace vcost::gpu
