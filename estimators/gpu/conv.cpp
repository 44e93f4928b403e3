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
  /// What a 3 x 3 spends on the host, if the timings include that. Fitting it keeps it out of the
  /// rates, and it is never lent.
  double setupMicroseconds = 20;
};

constexpr double kNoSetup = 0.1;

constexpr auto kConvSpecs = std::to_array<NumberSpec<ConvNumbers>>({
    {&ConvNumbers::launch, {"launch", 0.5, 3, 0.3}},
    {&ConvNumbers::rate, {"rate", 0.1, 1.3, 0.2}},
    {&ConvNumbers::winogradRate, {"winogradRate", 0.1, 1.6, 0.5}},
    {&ConvNumbers::fusedWinogradRate, {"fusedWinogradRate", 0.1, 1.6, 0.5}},
    {&ConvNumbers::transformBandwidth, {"transformBandwidth", 0.05, 1, 0.7, kByMemory}},
    {&ConvNumbers::setupMicroseconds, {"setupMicroseconds", kNoSetup, 600, 3}},
});

void adaptConv(ConvNumbers& numbers, const Card& /*borrower*/) {
  numbers.setupMicroseconds = kNoSetup;
}

constexpr NumberSet<ConvNumbers> kConv32{
    .name = "conv32", .specs = kConvSpecs, .isAlike = drawAlike, .adapt = adaptConv};
constexpr NumberSet<ConvNumbers> kConv16{"conv16", std::span(kConvSpecs).first(2)};

/// Timings with a set-up are all long. So that it does not swamp a short kernel, it adds at most
/// this multiple of the kernel's time.
constexpr double kMostSetup = 1.5;
/// A set-up beyond this shows that a card's timings were taken on the host.
constexpr double kHostSetupMicroseconds = 50;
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
  [[nodiscard]] ProductNumbers slowed(double rate, double splits) const {
    ProductNumbers slower = product;
    slower.rate = std::min(1.0, product.rate * rate);
    slower.splits = std::min(product.splits, splits);
    return slower;
  }
  [[nodiscard]] Tiling tiled(const Product& work, double rate, double splits) const {
    return bestTiling(card, slowed(rate, splits), operands, work);
  }

  const Card& card;
  const ConvShape& shape;
  const Operands& operands;
  const ConvNumbers& numbers;
  const ProductNumbers& product;
};

/// Kernels on matrix units step through the channels of each tap 32 at a time.
double paddedChannels(const ConvProblem& conv) {
  constexpr double kChannelStep = 32;
  return conv.operands.units.areFpus ? conv.shape.inChannels
                                     : roundedUp(conv.shape.inChannels, kChannelStep);
}

/// Whether a position's channels, such as an image's three, do not even fill one load.
bool hasFewChannels(const ConvProblem& conv) {
  return !conv.operands.units.areFpus && conv.shape.groups == 1 &&
         conv.shape.inChannels * conv.operands.input < kLoadBytes;
}

/// From Ampere on, libraries have kernels for a network's first layer, which pack the taps of a
/// filter of up to 7 x 7 side by side.
bool hasFirstLayerKernel(const ConvProblem& conv) {
  constexpr int kAmpere = 80;
  constexpr double kMostTaps = 49;
  return conv.card.capability.value_or(kAmpere) >= kAmpere && conv.shape.taps <= kMostTaps;
}

/// A pass pads the channels of the input and the filters to one load. The other tuned kernels do
/// not take so few, and the general one has a single tile, no split and plain loads.
Method paddedMatmul(const ConvProblem& conv) {
  constexpr std::array kGeneralTile{TileShape{64, 256}};
  constexpr double kGeneralFeedBytesPerCycle = 30;
  const ConvShape& shape = conv.shape;
  ProductNumbers general = conv.slowed(conv.numbers.rate, 1);
  general.feedBytesPerCycle = std::min(general.feedBytesPerCycle, kGeneralFeedBytesPerCycle);
  const auto productOf = [&](double channels) {
    return Product{1, shape.positions, shape.outChannels, shape.liveTaps * channels};
  };
  const Tiling tiling =
      hasFirstLayerKernel(conv)
          ? conv.tiled(productOf(kLoadBytes / conv.operands.input), conv.numbers.rate, 1)
          : bestTiling(conv.card, general, conv.operands, productOf(paddedChannels(conv)),
                       kGeneralTile);
  const double copied = (shape.positionsRead + shape.taps * shape.outChannels) *
                        (shape.inChannels * conv.operands.input + kLoadBytes);
  const Time padding{.launch = conv.product.launchMicroseconds * kMicrosecond,
                     .memory = conv.product.memory().seconds(conv.card, copied)};
  return {"an implicit matmul, after a pass that pads the channels",
          padding + working(conv.operands.withFused(tiling.seconds), conv.memorySeconds(),
                            conv.product.overlap),
          tiling};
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
  Method best = hasFewChannels(conv) ? paddedMatmul(conv) : implicitMatmul(conv);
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
  const ProductNumbers& product = kernel.use(productTuning(target, type, operands));
  kernel.doubtIf(operands.isWidened,
                 "no timings cover a convolution whose weights are narrower than its input");
  const ConvProblem conv{kernel.card(), shape, operands, numbers, product};
  const bool mayUseWinograd = type == Element::F32 && shape.suitsWinograd;
  kernel.doubtIf(shape.groups > 1, "no timings cover depthwise or grouped convolutions");
  kernel.doubtIf(shape.liveTaps != shape.taps, "no timings cover transposed convolutions");
  kernel.doubtIf(shape.groups == 1 && bitsOf(type) != 16 && type != Element::F32,
                 "timings cover only 16-bit and f32 convolutions");
  kernel.doubtIf(type == Element::F32 && numbers.setupMicroseconds > kHostSetupMicroseconds,
                 "this card's f32 convolutions were timed only at 3 x 3, with the host's set-up");

  const Method method = quickestMethod(conv, mayUseWinograd);
  if (v.explanation() != nullptr) {
    v.explanation()->notes.push_back(fmt::format("run as {}", method.name));
    if (method.tiling) {
      method.tiling->explain(*v.explanation());
    }
  }
  Time time = method.time + operands.quantising(conv.card, product, shape.inputs());
  if (mayUseWinograd) {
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
