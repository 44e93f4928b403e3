#include "gpu/families.hpp"
#include "gpu/product.hpp"

namespace vcost::gpu {
namespace {

/// Matrix units load rows in pieces of 16 bytes. Other rows take narrower loads, or a padded copy.
constexpr unsigned kAlignmentBits = 128;
constexpr double kUnalignedSlowdown = 1.2;

Estimate matmul(const Vertex& v, const Target& target, Element type) {
  const Count b = v.number("b");
  const Count m = v.number("m");
  const Count n = v.number("n");
  const Count k = v.number("k");
  const Count flops = 2 * b * m * n * k;

  Kernel kernel(v, target);
  const Card& card = kernel.card();
  const Operands operands(v, type, kernel);
  const ProductNumbers& numbers = kernel.use(productTuning(target, type));
  const Tiling tiling =
      bestTiling(card, numbers, operands, {b.real(), m.real(), n.real(), k.real()});
  if (v.explanation() != nullptr) {
    tiling.explain(*v.explanation());
  }
  const Count aligned = kAlignmentBits / bitsOf(type);
  const bool isUnaligned =
      !operands.units.areFpus && (k % aligned != 0 || (n % aligned != 0 && n != 1));
  kernel.doubtIf(isUnaligned,
                 "few timings cover a product whose n or k is no multiple of 16 bytes");

  const double inputs = (b * m * k).real();
  const double weights = (b * k * n).real();
  const double bytes = operands.bytes(inputs, weights, (b * m * n).real());
  const Time time =
      Time{.launch = numbers.launchMicroseconds * kMicrosecond} +
      operands.quantising(card, numbers, inputs) +
      working(operands.withFused(tiling.seconds * (isUnaligned ? kUnalignedSlowdown : 1)),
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
      .fields = withOperandFields({
          field::number("b", "Products in the batch").atLeast(1).byDefault(1),
          field::number("m", "Rows of the input").atLeast(1).forExample(1024),
          field::number("n", "Columns of the weights").atLeast(1).forExample(4096),
          field::number("k", "The extent that is summed over").atLeast(1).forExample(512),
      }),
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = Estimator::of<matmul>(),
  };
}

} // namespace vcost::gpu
