#include "gpu/families.hpp"
#include "gpu/product.hpp"
#include "gpu/tile.hpp"

#include <cstdint>
#include <numeric>
#include <optional>

namespace vcost::gpu {
namespace {

constexpr std::uint64_t kLoadBits = 8ULL * kLoadBytes;
/// Before Ampere, only products that were padded beforehand were timed.
constexpr double kOldUnalignedSlowdown = 1.2;

/// How many narrow loads stand for an aligned one, along rows of `extent` elements. Below the full
/// width, libraries have kernels that load 4 bytes and 2.
double loadsFor(Count extent, Element type) {
  const std::uint64_t aligned = std::gcd((extent % kLoadBits).value() * bitsOf(type), kLoadBits);
  return aligned == kLoadBits ? 1 : kLoadBytes / (aligned >= 32 ? 4.0 : 2.0);
}

/// An SM issues loads no faster for their being narrow. Stores lose less, since L2 merges them.
double unalignedSeconds(const Card& card, ProductNumbers numbers, double loads, double stores,
                        const auto& secondsWith) {
  const bool isOld = card.capability.value_or(kAmpere) < kAmpere;
  if (!isOld) {
    numbers.feedBytesPerCycle /= loads;
    numbers.storeBytesPerCycle /= std::sqrt(stores);
  }
  return secondsWith(numbers) * (isOld ? kOldUnalignedSlowdown : 1);
}

/// For a few rows, narrow weights have a kernel on the FPUs, which needs no tiles.
double widenedVectorSeconds(const Card& card, const ProductNumbers& numbers,
                            const Product& product) {
  return product.batch * product.n * product.k *
         (numbers.vectorCycles / (card.sms * card.clockHz) +
          2 * product.m / card.fpuFlopsPerSecond());
}

Estimate matmul(const Vertex& v, const Target& target, Element type) {
  const Count b = v.number("b");
  const Count m = v.number("m");
  const Count n = v.number("n");
  const Count k = v.number("k");
  const Count flops = 2 * b * m * n * k;

  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const Operands operands(v, type, kernel);
  const Product product{b.real(), m.real(), n.real(), k.real()};
  std::optional<TiledProduct> tiled;
  if (const std::optional<Tile> fixed = Tile::of(v)) {
    tiled.emplace(TiledProduct{target, type, operands, product, *fixed});
    if (const std::optional<Estimate> misfit = tiled->misfit(v)) {
      return *misfit;
    }
    static_cast<void>(kernel.use(tileTuning(target)));
  }
  const ProductNumbers& numbers = kernel.use(productTuning(target, type, operands));
  // Kernels on the FPUs, which those for a vector are too, load one element at a time anyway.
  const bool needsAlignment = !operands.units.areFpus && m != 1 && n != 1;
  const double stores = needsAlignment ? loadsFor(n, type) : 1;
  const double loads = needsAlignment ? std::max(stores, loadsFor(k, type)) : 1;
  const auto secondsWith = [&](const ProductNumbers& fed) {
    if (tiled) {
      return tiled->seconds(fed, v.explanation());
    }
    const Tiling tiling = bestTiling(card, fed, operands, product);
    if (v.explanation() != nullptr) {
      tiling.explain(*v.explanation());
    }
    return operands.isWidened ? std::min(tiling.seconds, widenedVectorSeconds(card, fed, product))
                              : tiling.seconds;
  };
  const double busy = loads == 1 ? secondsWith(numbers)
                                 : unalignedSeconds(card, numbers, loads, stores, secondsWith);
  if (loads != 1 && v.explanation() != nullptr) {
    v.explanation()->notes.emplace_back("n or k is no multiple of 16 bytes, so loads are narrow");
  }
  const bool isTraced =
      bitsOf(type) >= 16 && (card.capability == kAmpere || card.capability == kHopper);
  kernel.doubtIf(
      loads != 1 && !isTraced,
      "no timings of this card and type cover a product whose n or k is no multiple of 16 bytes");

  const double inputs = (b * m * k).real();
  const double weights = (b * k * n).real();
  const double bytes = operands.bytes(inputs, weights, (b * m * n).real());
  const Time time =
      Time{.launch = numbers.launchMicroseconds * kMicrosecond} +
      operands.quantising(card, numbers, inputs) +
      working(operands.withFused(busy),
              numbers.memory().seconds(card, bytes, operands.coldBytes(weights)), numbers.overlap);
  return kernel.finish(time, {flops.real() / operands.peakFlopsPerSecond, bytes}, flops);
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
      })),
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = Estimator::of<matmul>(),
  };
}

} // namespace vcost::gpu
