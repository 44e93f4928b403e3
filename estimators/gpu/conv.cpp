// A convolution takes the quickest of the methods that a library has for it.

#include "gpu/conv_shape.hpp"
#include "gpu/families.hpp"
#include "gpu/product.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>

namespace vcost::gpu {
namespace {

/// The launch and the rates are relative to the card's matmuls, so they carry over to newer cards.
struct ConvNumbers {
  double launch = 1.3;
  double rate = 0.85;
  double winogradRate = 0.8;
  double fusedWinogradRate = 0.6;
  double transformBandwidth = 0.6;
  double setupMicroseconds = 200; ///< What an f32 call spends before its kernel runs.
};

constexpr auto kConvSpecs = std::to_array<NumberSpec<ConvNumbers>>({
    {&ConvNumbers::launch, {"launch", 0.5, 3, 0.3}},
    {&ConvNumbers::rate, {"rate", 0.1, 1.3, 0.2}},
    {&ConvNumbers::winogradRate, {"winogradRate", 0.1, 1.6, 0.5}},
    {&ConvNumbers::fusedWinogradRate, {"fusedWinogradRate", 0.1, 1.6, 0.5}},
    {&ConvNumbers::transformBandwidth, {"transformBandwidth", 0.05, 1, 0.7, kByMemory}},
    {&ConvNumbers::setupMicroseconds, {"setupMicroseconds", 1, 600, 1}},
});
constexpr NumberSet<ConvNumbers> kConv32{
    .name = "conv32", .specs = kConvSpecs, .isAlike = drawAlike};
constexpr NumberSet<ConvNumbers> kConv16{"conv16", std::span(kConvSpecs).first(2)};

/// Only long f32 convolutions were timed. So that their set-up does not swamp a short one, it adds
/// at most this multiple of the kernel's time.
constexpr double kMostSetup = 1.5;
/// The shares of the FPUs' peak, and of a matmul's bandwidth, that a direct kernel reaches.
constexpr double kDirectRate = 0.3;
constexpr double kDirectBandwidth = 0.85;

struct Method {
  std::string_view name;
  Time time;
  std::optional<Tiling> tiling = std::nullopt;
};

/// One convolution on one card.
struct ConvProblem {
  [[nodiscard]] double bytes() const {
    return operands.bytes(shape.inputs(), shape.weights(), shape.outputs());
  }
  [[nodiscard]] double memorySeconds() const {
    return product.memory().seconds(card, bytes(), operands.coldBytes(shape.weights()));
  }
  [[nodiscard]] Tiling tiled(const Product& work, double rate, double splits) const {
    ProductNumbers slower = product;
    slower.rate = std::min(1.0, product.rate * rate);
    slower.splits = std::min(product.splits, splits);
    return bestTiling(card, slower, operands, work);
  }

  const Card& card;
  const ConvShape& shape;
  const Operands& operands;
  const ConvNumbers& numbers;
  const ProductNumbers& product;
};

/// Matrix units take channels 16 bytes at a time. Before Ampere, the kernels took 32 channels.
double paddedChannels(const ConvProblem& conv) {
  constexpr int kAmpere = 80;
  if (conv.operands.units.areFpus) {
    return conv.shape.inChannels;
  }
  const bool isOld = conv.card.capability.value_or(kAmpere) < kAmpere;
  return roundedUp(conv.shape.inChannels, isOld ? 32 : std::ceil(16 / conv.operands.input));
}

/// A matmul whose input is unrolled on the fly, so that memory sees only the convolution's bytes.
Method implicitMatmul(const ConvProblem& conv) {
  constexpr double kMostSplits = 2;
  const ConvShape& shape = conv.shape;
  const Tiling tiling = conv.tiled(
      {shape.groups, shape.positions, shape.outChannels, shape.liveTaps * paddedChannels(conv)},
      conv.numbers.rate, kMostSplits);
  return {
      "an implicit matmul",
      working(conv.operands.withFused(tiling.seconds), conv.memorySeconds(), conv.product.overlap),
      tiling};
}

/// Each thread sums the taps of its own results, which suits groups of very few channels.
Method direct(const ConvProblem& conv) {
  const double peak = conv.operands.units.areFpus ? conv.operands.units.flopsPerSecond
                                                  : conv.card.fpuFlopsPerSecond();
  return {"a direct kernel on the FPUs",
          working(conv.shape.flops.real() / (kDirectRate * peak) + conv.operands.fused,
                  conv.memorySeconds() / kDirectBandwidth, conv.product.overlap)};
}

Time transforming(const ConvProblem& conv, double bytes) {
  return {.memory = bytes / (conv.numbers.transformBandwidth * conv.card.bytesPerSecond)};
}

/// Patches of 6 x 6 inputs give 4 x 4 results through 36 matmuls, between passes that transform
/// them.
Method winograd(const ConvProblem& conv) {
  constexpr double kPoints = 36;
  const ConvShape& shape = conv.shape;
  const Product work{kPoints, shape.patchesOf4, shape.outChannels, shape.inChannels};
  const double transformed =
      kPoints * (work.m * (work.k + work.n) + work.k * work.n) * conv.operands.input;
  const Tiling tiling = conv.tiled(work, conv.numbers.winogradRate, 1);
  return {"Winograd's method on 4 x 4 patches",
          working(conv.operands.withFused(tiling.seconds),
                  conv.product.memory().seconds(conv.card, transformed), conv.product.overlap) +
              transforming(conv, transformed + conv.bytes()),
          tiling};
}

/// Patches of 4 x 4 inputs give 2 x 2 results, and only the filters are transformed beforehand.
Method fusedWinograd(const ConvProblem& conv) {
  constexpr double kPoints = 16;
  constexpr double kBlockSide = 32;      // Patches, and output channels.
  constexpr double kChannelStep = 8;     // Input channels.
  constexpr double kEndingChannels = 16; // Transforming a block's results takes as long as these.
  const ConvShape& shape = conv.shape;
  const double blocks =
      std::ceil(shape.patchesOf2 / kBlockSide) * std::ceil(shape.outChannels / kBlockSide);
  const double blockFlops = 2 * kPoints * kBlockSide * kBlockSide *
                            (roundedUp(shape.inChannels, kChannelStep) + kEndingChannels);
  const double rate = std::min(1.0, conv.product.rate * conv.numbers.fusedWinogradRate);
  const double busy =
      std::max(blocks, conv.card.sms) * blockFlops / (rate * conv.operands.units.flopsPerSecond);
  const double filters = shape.inChannels * shape.outChannels * (shape.taps + kPoints);
  return {"Winograd's method on 2 x 2 patches",
          working(conv.operands.withFused(busy), conv.memorySeconds(), conv.product.overlap) +
              transforming(conv, filters * conv.operands.input)};
}

Method quickestMethod(const ConvProblem& conv, bool mayUseWinograd) {
  Method best = implicitMatmul(conv);
  const auto consider = [&](const Method& method) {
    best = method.time.total() < best.time.total() ? method : best;
  };
  if (conv.shape.groups > 1) {
    consider(direct(conv));
  }
  if (mayUseWinograd) {
    consider(winograd(conv));
    consider(fusedWinograd(conv));
  }
  return best;
}

Estimate convolution(const Vertex& v, const Target& target, Element type) {
  const ConvShape shape(v);
  Kernel kernel(v, target);
  const Operands operands(v, type, kernel);
  const bool isWide = type == Element::F32 || type == Element::F64;
  const ConvNumbers& numbers =
      kernel.use(isWide ? tuningOf<kConv32>(target) : tuningOf<kConv16>(target));
  const ProductNumbers& product = kernel.use(productTuning(target, type));
  const ConvProblem conv{kernel.card(), shape, operands, numbers, product};
  const bool mayUseWinograd = type == Element::F32 && shape.suitsWinograd;
  kernel.doubtIf(shape.groups > 1, "no timings cover depthwise or grouped convolutions");
  kernel.doubtIf(shape.liveTaps != shape.taps, "no timings cover transposed convolutions");
  kernel.doubtIf(shape.groups == 1 && bitsOf(type) != 16 && !mayUseWinograd,
                 "timings cover only 16-bit convolutions, and f32 ones of 3 x 3 at a stride of 1");

  const Method method = quickestMethod(conv, mayUseWinograd);
  if (v.explanation() != nullptr) {
    v.explanation()->notes.push_back(fmt::format("run as {}", method.name));
    if (method.tiling) {
      method.tiling->explain(*v.explanation());
    }
  }
  Time time = method.time + operands.quantising(conv.card, product, shape.inputs());
  if (type == Element::F32 && shape.taps > 1 && shape.groups == 1) {
    time.compute += phasedIn(numbers.setupMicroseconds * kMicrosecond, kMostSetup, time.total());
  }
  time.launch += numbers.launch * product.launchMicroseconds * kMicrosecond;
  const double leastFlops = mayUseWinograd ? 0 : shape.flops.real();
  return kernel.finish(time, {leastFlops / operands.peakFlopsPerSecond, conv.bytes()}, shape.flops);
}

} // namespace

Family convFamily() {
  return {
      .name = "gpu::Conv",
      .summary = "A forward convolution, by the quickest of a library's methods",
      .parameters = {"type"},
      .combinations = productTypes,
      .fields = withOperandFields(convShapeFields()),
      .runsOn = RunsOn::Device,
      .fidelity = Fidelity::Fitted,
      .estimator = convolution,
  };
}

} // namespace vcost::gpu
