// A convolution takes the quickest of the methods that a library has for it.

#include "gpu/conv_shape.hpp"
#include "gpu/families.hpp"
#include "gpu/tiling.hpp"

#include <array>
#include <optional>
#include <span>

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

template <typename Real> struct Method {
  std::string_view name;
  Time<Real> time;
  std::optional<TileChoice> tile = std::nullopt;

  /// The name and the tile are only of a lone query.
  void replaceIf(const Truth<Real>& holds, const Method& other) {
    const Time<Real> chosen = select(holds, other.time, time);
    if (any(holds)) {
      *this = {other.name, chosen, other.tile};
    }
  }
};

/// One convolution on one card.
template <typename Real> struct ConvProblem {
  [[nodiscard]] Real bytes() const {
    return operands.bytes(shape.inputs(), shape.weights(), shape.outputs()) + epilogue.bytes;
  }
  [[nodiscard]] Real memorySeconds() const {
    return product.memory().seconds(card, bytes(), operands.coldBytes(shape.weights()));
  }
  [[nodiscard]] Time<Real> overlapping(const Real& busy, const Real& memory) const {
    return working(epilogue.after(busy, operands.units), memory, product.overlap);
  }
  [[nodiscard]] ProductNumbers slowed(double rate, double splits) const {
    ProductNumbers slower = product;
    slower.rate = std::min(1.0, product.rate * rate);
    slower.splits = std::min(product.splits, splits);
    return slower;
  }
  [[nodiscard]] Tiling<Real> tiled(const Product<Real>& work, const ProductNumbers& rates,
                                   std::span<const TileShape> shapes = kTileShapes) const {
    return outOfLine<Real>([&] { return bestTiling(card, rates, operands, work, {}, shapes); });
  }

  const Card& card;
  const ConvShape<Real>& shape;
  const Operands& operands;
  const Epilogue<Real>& epilogue;
  const ConvNumbers& numbers;
  const ProductNumbers& product;
};

/// Kernels on matrix units step through the channels of each tap 32 at a time.
template <typename Real> Real paddedChannels(const ConvProblem<Real>& conv) {
  constexpr double kChannelStep = 32;
  return conv.operands.units.areFpus ? conv.shape.inChannels
                                     : roundedUp(conv.shape.inChannels, kChannelStep);
}

/// Whether a position's channels, such as an image's three, do not even fill one load.
template <typename Real> Truth<Real> hasFewChannels(const ConvProblem<Real>& conv) {
  return !conv.operands.units.areFpus && conv.shape.groups == 1 &&
         conv.shape.inChannels * conv.operands.input < kLoadBytes;
}

/// From Ampere on, libraries have kernels for a network's first layer, which pack the taps of a
/// filter of up to 7 x 7 side by side.
template <typename Real> bool hasFirstLayerKernel(const ConvProblem<Real>& conv) {
  constexpr double kMostTaps = 49;
  return conv.card.capability.value_or(kAmpere) >= kAmpere && conv.shape.window.taps <= kMostTaps;
}

/// A pass pads the channels of the input and the filters to one load. The other tuned kernels do
/// not take so few, and the general one has a single tile, no split and plain loads.
template <typename Real> Method<Real> paddedMatmul(const ConvProblem<Real>& conv) {
  constexpr std::array kGeneralTile{TileShape{64, 256}};
  constexpr double kGeneralFeedBytesPerCycle = 30;
  const ConvShape<Real>& shape = conv.shape;
  ProductNumbers general = conv.slowed(conv.numbers.rate, 1);
  general.feedBytesPerCycle = min(general.feedBytesPerCycle, kGeneralFeedBytesPerCycle);
  const auto productOf = [&](const Real& channels) {
    return Product<Real>{1, shape.positions(), shape.outChannels, shape.window.liveTaps * channels};
  };
  const Tiling<Real> tiling =
      hasFirstLayerKernel(conv)
          ? conv.tiled(productOf(kLoadBytes / conv.operands.input),
                       conv.slowed(conv.numbers.rate, 1))
          : conv.tiled(productOf(paddedChannels(conv)), general, kGeneralTile);
  const Real copied =
      (shape.batch * shape.window.positionsRead + shape.window.taps * shape.outChannels) *
      (shape.inChannels * conv.operands.input + kLoadBytes);
  const Time<Real> padding{.launch = conv.product.launchMicroseconds * kMicrosecond,
                           .memory = conv.product.memory().seconds(conv.card, copied)};
  return {"an implicit matmul, after a pass that pads the channels",
          padding + conv.overlapping(tiling.seconds, conv.memorySeconds()), tiling.choice};
}

/// A matmul whose input is unrolled on the fly, so that memory sees only the convolution's bytes.
template <typename Real> Method<Real> implicitMatmul(const ConvProblem<Real>& conv) {
  constexpr double kMostSplits = 2;
  const ConvShape<Real>& shape = conv.shape;
  const Tiling<Real> tiling = conv.tiled({shape.groups, shape.positions(), shape.outChannels,
                                          shape.window.liveTaps * paddedChannels(conv)},
                                         conv.slowed(conv.numbers.rate, kMostSplits));
  return {"an implicit matmul", conv.overlapping(tiling.seconds, conv.memorySeconds()),
          tiling.choice};
}

/// Each thread sums the taps of its own results, which suits groups of very few channels.
template <typename Real> Method<Real> direct(const ConvProblem<Real>& conv) {
  const double peak = conv.operands.units.areFpus ? conv.operands.units.flopsPerSecond
                                                  : conv.card.fpuFlopsPerSecond();
  return {"a direct kernel on the FPUs",
          working(conv.shape.flops.real() / (kDirectRate * peak) + conv.epilogue.seconds,
                  conv.memorySeconds() / kDirectBandwidth, conv.product.overlap)};
}

template <typename Real> Time<Real> transforming(const ConvProblem<Real>& conv, const Real& bytes) {
  return {.memory = bytes / (conv.numbers.transformBandwidth * conv.card.bytesPerSecond)};
}

/// Patches of 6 x 6 inputs give 4 x 4 results through 36 matmuls, between passes that transform
/// them.
template <typename Real> Method<Real> winograd(const ConvProblem<Real>& conv) {
  constexpr double kPoints = 36;
  const ConvShape<Real>& shape = conv.shape;
  const Product<Real> work{kPoints, shape.batch * shape.window.patchesOf4, shape.outChannels,
                           shape.inChannels};
  const Real transformed =
      kPoints * (work.m * (work.k + work.n) + work.k * work.n) * conv.operands.input;
  const Tiling<Real> tiling = conv.tiled(work, conv.slowed(conv.numbers.winogradRate, 1));
  return {"Winograd's method on 4 x 4 patches",
          conv.overlapping(tiling.seconds, conv.product.memory().seconds(conv.card, transformed)) +
              transforming(conv, transformed + conv.bytes()),
          tiling.choice};
}

/// Patches of 4 x 4 inputs give 2 x 2 results, and only the filters are transformed beforehand.
template <typename Real> Method<Real> fusedWinograd(const ConvProblem<Real>& conv) {
  constexpr double kPoints = 16;
  constexpr double kBlockSide = 32;      // Patches, and output channels.
  constexpr double kChannelStep = 8;     // Input channels.
  constexpr double kEndingChannels = 16; // Transforming a block's results takes as long as these.
  const ConvShape<Real>& shape = conv.shape;
  const Real blocks = ceil(shape.batch * shape.window.patchesOf2 / kBlockSide) *
                      ceil(shape.outChannels / kBlockSide);
  const Real blockFlops = 2 * kPoints * kBlockSide * kBlockSide *
                          (roundedUp(shape.inChannels, kChannelStep) + kEndingChannels);
  const double rate = min(1.0, conv.product.rate * conv.numbers.fusedWinogradRate);
  const Real busy =
      max(blocks, conv.card.sms) * blockFlops / (rate * conv.operands.units.flopsPerSecond);
  const Real filters = shape.inChannels * shape.outChannels * (shape.window.taps + kPoints);
  return {"Winograd's method on 2 x 2 patches",
          conv.overlapping(busy, conv.memorySeconds()) +
              transforming(conv, filters * conv.operands.input)};
}

template <typename Real>
Method<Real> quickestMethod(const ConvProblem<Real>& conv, const Truth<Real>& mayUseWinograd) {
  Method<Real> best = implicitMatmul(conv);
  if (any(hasFewChannels(conv))) {
    best.replaceIf(hasFewChannels(conv), paddedMatmul(conv));
  }
  const auto consider = [&](const Truth<Real>& applies, const Method<Real>& method) {
    best.replaceIf(applies && method.time.total() < best.time.total(), method);
  };
  if (any(conv.shape.groups > 1)) {
    consider(conv.shape.groups > 1, direct(conv));
  }
  if (any(mayUseWinograd)) {
    consider(mayUseWinograd, winograd(conv));
    consider(mayUseWinograd, fusedWinograd(conv));
  }
  return best;
}

template <typename Real>
Estimate convolution(Vertices<Real>& v, const Target& target, Element type) {
  const ConvShape shape(v);
  Kernel kernel(v, target);
  const Operands operands(v, type, kernel);
  const bool isWide = type == Element::F32 || type == Element::F64;
  const ConvNumbers& numbers =
      kernel.use(isWide ? tuningOf<kConv32>(target) : tuningOf<kConv16>(target));
  const ProductNumbers& product = kernel.use(productTuning(target, type, operands));
  kernel.doubtIf(operands.isWidened,
                 "no timings cover a convolution whose weights are narrower than its input");
  const Epilogue epilogue(v, kernel.card(), type);
  const ConvProblem<Real> conv{kernel.card(), shape, operands, epilogue, numbers, product};
  const Truth<Real> mayUseWinograd =
      type == Element::F32 && shape.window.suitsWinograd && shape.groups == 1;
  kernel.doubtIf(shape.groups > 1, "no timings cover depthwise or grouped convolutions");
  kernel.doubtIf(shape.window.liveTaps != shape.window.taps,
                 "no timings cover transposed convolutions");
  kernel.doubtIf(shape.groups == 1 && bitsOf(type) != 16 && type != Element::F32,
                 "timings cover only 16-bit and f32 convolutions");
  kernel.doubtIf(type == Element::F32 && numbers.setupMicroseconds > kHostSetupMicroseconds,
                 "this card's f32 convolutions were timed only at 3 x 3, with the host's set-up");

  const Method<Real> method = quickestMethod(conv, mayUseWinograd);
  kernel.note("run as {}", method.name);
  if (kernel.details() != nullptr && method.tile) {
    method.tile->explain(*kernel.details());
  }
  Time<Real> time = method.time + operands.quantising(conv.card, product, shape.inputs());
  const Real setup = phasedIn(numbers.setupMicroseconds * kMicrosecond, kMostSetup, time.total());
  time.compute += select(mayUseWinograd, setup, 0.0);
  time.launch += numbers.launch * product.launchMicroseconds * kMicrosecond;
  const Real leastFlops = select(mayUseWinograd, 0.0, shape.flops.real());
  return kernel.finish(time, {leastFlops / operands.peakFlopsPerSecond, conv.bytes()}, shape.flops);
}

Estimate estimateConv(const Vertex& vertex, const Target& target, Element type) {
  return vectorised(vertex, [&](auto& v) { return convolution(v, target, type); });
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
      .estimator = estimateConv,
  };
}

} // namespace vcost::gpu
