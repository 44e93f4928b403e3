#include "gpu/product.hpp"

#include "gpu/map.hpp"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <utility>

namespace vcost::gpu {
namespace {

/// The first two are fitted only for widened weights, and the last two only for types that
/// quantise.
constexpr auto kAllProductSpecs = std::to_array<NumberSpec<ProductNumbers>>({
    {&ProductNumbers::wideningCycles, {"wideningCycles", 0.001, 1, 1}},
    {&ProductNumbers::vectorCycles, {"vectorCycles", 0.001, 5, 1}},
    {&ProductNumbers::launchMicroseconds, {"launchMicroseconds", 0.3, 100, 0.3}},
    {&ProductNumbers::rate, {"rate", 0.05, 1, 0.3}},
    {&ProductNumbers::throttling, {"throttling", 0.005, 1.5, 1}},
    {&ProductNumbers::feedBytesPerCycle, {"feedBytesPerCycle", 4, 400, 0.7, kBySmWidth}},
    {&ProductNumbers::storeBytesPerCycle, {"storeBytesPerCycle", 1, 200, 0.7}},
    {&ProductNumbers::tileCycles, {"tileCycles", 5, 5000, 1}},
    {&ProductNumbers::stepCycles, {"stepCycles", 0.3, 50, 0.7}},
    {&ProductNumbers::lastWave, {"lastWave", 0.02, 1, 0.7}},
    {&ProductNumbers::splits, {"splits", 1, 64, 1}},
    {&ProductNumbers::joinMicroseconds, {"joinMicroseconds", 0.2, 50, 0.7}},
    {&ProductNumbers::bandwidth, {"bandwidth", 0.1, 0.97, 0.15, kByMemory}},
    {&ProductNumbers::l2Share, {"l2Share", 0.02, 1, 0.5}},
    {&ProductNumbers::overlap, {"overlap", 1, 8, 0.5}},
    {&ProductNumbers::quantiseMicroseconds, {"quantiseMicroseconds", 0.3, 100, 0.7}},
    {&ProductNumbers::quantiseBandwidth, {"quantiseBandwidth", 0.05, 1, 0.5, kByMemory}},
});
constexpr auto kProductSpecs = std::span(kAllProductSpecs).subspan(2);
constexpr auto kWideSpecs = kProductSpecs.first(kProductSpecs.size() - 2);
constexpr auto kWidenedSpecs = std::span(kAllProductSpecs).first(kWideSpecs.size() + 2);

void adaptProduct(ProductNumbers& numbers, const Card& borrower) {
  if (borrower.hasHalvedMatrixUnits()) {
    numbers.rate = 1;
    numbers.throttling = 0.01;
  }
}

void adaptFpuProduct(ProductNumbers& numbers, const Card& borrower) {
  // The lenders' f32 timings are all too long to show a launch. This is what traces show.
  constexpr double kTracedLaunchMicroseconds = 5;
  numbers.launchMicroseconds = std::max(numbers.launchMicroseconds, kTracedLaunchMicroseconds);
  // Half the FPUs of a graphics card also do its integer work, such as addresses.
  constexpr double kMostOfSharedFpus = 0.7;
  if (borrower.isForGraphics()) {
    numbers.rate = std::min(numbers.rate, kMostOfSharedFpus);
  }
}

using ProductSet = NumberSet<ProductNumbers>;
constexpr ProductSet kMatmul16{.name = "matmul16", .specs = kWideSpecs, .adapt = adaptProduct};
constexpr ProductSet kMatmul8{.name = "matmul8", .specs = kProductSpecs, .adapt = adaptProduct};
constexpr ProductSet kMatmul4{.name = "matmul4", .specs = kProductSpecs};
constexpr ProductSet kMatmul32{
    .name = "matmul32", .specs = kWideSpecs, .isAlike = drawAlike, .adapt = adaptFpuProduct};
constexpr ProductSet kMatmul64{
    .name = "matmul64", .specs = kWideSpecs, .standIn = kMatmul32.name, .isAlike = drawAlike};
constexpr ProductSet kMatmulTf32{
    .name = "matmulTf32", .specs = kWideSpecs, .standIn = kMatmul16.name, .adapt = adaptProduct};
constexpr ProductSet kTimedTf32{.name = kMatmulTf32.name, .specs = kWideSpecs};
constexpr ProductSet kMatmulInteger{
    .name = "matmulInteger", .specs = kProductSpecs, .standIn = kMatmul16.name};
constexpr ProductSet kTimedInteger{.name = kMatmulInteger.name, .specs = kProductSpecs};
constexpr ProductSet kMatmulWidened{
    .name = "matmulWidened", .specs = kWidenedSpecs, .adapt = adaptProduct};

/// The share of its rate that is left to a kernel that widens each weight as it goes.
constexpr double kRateWhileWidening = 0.8;
/// A block of 16 four-bit floats shares a scale of one byte.
constexpr double kF4ScaleBytes = 1.0 / 16;
/// A partial result is an f32, written and read again.
constexpr double kPartialBytes = 8;
/// A kernel of this length has lost half of what `throttling` takes in the end.
constexpr double kThrottlingSeconds = 500 * kMicrosecond;

/// Splitting k fills exactly one wave, but for rounding.
constexpr double kRounding = 1e-9;

} // namespace

namespace views {
/// Timings of tf32 and of integers serve their own architecture. Elsewhere, a card's 16-bit numbers
/// say more.
template <const ProductSet& Set> struct Timings {
  explicit Timings(const Target& target)
      : exist(std::ranges::any_of(nearestCalibrations(target), [&](const Target& each) {
          return each.view<Card>().capability == target.view<Card>().capability &&
                 each.view<Card>().isAmd == target.view<Card>().isAmd && holdsSet(each, Set.name);
        })) {}

  bool exist;
};
} // namespace views

bool drawAlike(const Target& a, const Target& b) {
  return a.view<Card>().isLowPower() == b.view<Card>().isLowPower();
}

const Tuning<ProductNumbers>& productTuning(const Target& target, Element type,
                                            const Operands& operands) {
  if (operands.isWidened) {
    return tuningOf<kMatmulWidened>(target);
  }
  switch (type) {
  case Element::F64:
    return tuningOf<kMatmul64>(target);
  case Element::F32:
    return tuningOf<kMatmul32>(target);
  case Element::Tf32:
    return target.view<views::Timings<kTimedTf32>>().exist ? tuningOf<kTimedTf32>(target)
                                                           : tuningOf<kMatmulTf32>(target);
  case Element::F8:
    return tuningOf<kMatmul8>(target);
  case Element::F4:
    return tuningOf<kMatmul4>(target);
  case Element::F16:
  case Element::Bf16:
    return tuningOf<kMatmul16>(target);
  default:
    return target.view<views::Timings<kTimedInteger>>().exist ? tuningOf<kTimedInteger>(target)
                                                              : tuningOf<kMatmulInteger>(target);
  }
}

FieldSpecs withOperandFields(FieldSpecs fields) {
  const auto bits = [](std::string_view name, std::string_view meaning) {
    return FieldSpec(field::number(name, meaning).between(1, 64).optional());
  };
  fields.insert(
      fields.end(),
      {bits("weightBits", "Width of the weights as stored; the type's if left out. Narrower ones "
                          "are widened inside the kernel"),
       bits("inputBits", "Width of the input as it arrives: 16 for f8 and f4, and else the type's. "
                         "If it is wider than an 8- or 4-bit type, a pass quantises it first"),
       bits("outputBits", "Width of the result: 16 for f8 and f4, 8 for s4, and else the type's"),
       field::number("extraBytes", "What a fused epilogue also reads or writes, such as a residual")
           .byDefault(0),
       field::boolean("coldWeights", "Whether the weights are never in L2, as in a whole network")
           .byDefault(false)});
  return withFusedFields(std::move(fields));
}

Operands::Operands(const Vertex& v, Element type, Kernel& kernel)
    : units(kernel.card().unitsFor(type)), peakFlopsPerSecond(units.flopsPerSecond),
      extraBytes(v.number("extraBytes").real()), fused(fusedSeconds(v, kernel.card())),
      areWeightsCold(v.boolean("coldWeights")) {
  const double bits = bitsOf(type);
  const double usualBits = isFloating(type) ? std::max(bits, 16.0) : bits;
  const double scale = type == Element::F4 ? kF4ScaleBytes : 0;
  const double inputBits = numberOr(v, "inputBits", usualBits);
  const double weightBits = numberOr(v, "weightBits", bits);
  const bool isQuantised = bits < 16 && inputBits > bits;
  unquantised = isQuantised ? inputBits / 8 : 0;
  input = (isQuantised ? bits : inputBits) / 8 + scale;
  weight = weightBits / 8 + scale;
  output = numberOr(v, "outputBits", std::max(usualBits, 8.0)) / 8;
  isWidened = bits == 16 && weightBits < bits;
  units.flopsPerSecond *= weightBits < bits && !isWidened ? kRateWhileWidening : 1;
  const bool isTimedWidth = isWidened && (weightBits == 4 || weightBits == 8);
  kernel.doubtIf(weightBits < bits && !isTimedWidth,
                 "timings of narrower weights cover only 4 and 8 bits, under 16-bit activations");
  kernel.doubtIf(type == Element::S4, "no timings cover products of 4-bit integers");
  kernel.doubtIf(weightBits > bits, "no timings cover weights that are wider than the product");
  kernel.doubtIf(type == Element::F16 && units.areFpus,
                 "the target has no 'matrixFlopsPerSecond.f16', so f16 runs on its FPUs");
}

Time Operands::quantising(const Card& card, const ProductNumbers& numbers, double elements) const {
  if (unquantised == 0) {
    return {};
  }
  return {.launch = numbers.quantiseMicroseconds * kMicrosecond,
          .memory =
              elements * (unquantised + input) / (numbers.quantiseBandwidth * card.bytesPerSecond)};
}

double ProductNumbers::cyclesPerMac(const Card& card, const Units& units) const {
  return 2 * card.sms * card.clockHz / (units.flopsPerSecond * rate);
}

double ProductNumbers::cyclesPerSplit(const Card& card, const Product& product) const {
  return product.batch * product.m * product.n * kPartialBytes / (card.sms * storeBytesPerCycle);
}

double ProductNumbers::throttled(double seconds) const {
  return seconds * (1 + throttling * seconds / (seconds + kThrottlingSeconds));
}

Tiling bestTiling(const Card& card, const ProductNumbers& numbers, const Operands& operands,
                  const Product& product, std::span<const TileShape> shapes) {
  // Within this function, times are in cycles of one SM.
  const double perMac = numbers.cyclesPerMac(card, operands.units);
  const double perInput = operands.input / numbers.feedBytesPerCycle;
  const double perWeight = operands.weight / numbers.feedBytesPerCycle +
                           (operands.isWidened ? numbers.wideningCycles : 0);
  const double perOutput = operands.output / numbers.storeBytesPerCycle;
  const double join = numbers.joinMicroseconds * kMicrosecond * card.clockHz;
  const double perSplit = numbers.cyclesPerSplit(card, product);
  const double mostSplits = std::min(numbers.splits, product.k / kLeastSplit);

  Tiling best;
  double least = std::numeric_limits<double>::infinity();
  for (const TileShape& shape : shapes) {
    const auto [rows, columns] = product.m <= product.n ? std::pair(shape.narrow, shape.wide)
                                                        : std::pair(shape.wide, shape.narrow);
    const double usedRows = std::min(rows, product.m);
    const double usedColumns = std::min(columns, product.n);
    // FPUs have kernels for a vector, which do not fill it up to a tile.
    const bool isVector = operands.units.areFpus && shape.narrow == kTileShapes.front().narrow;
    const double arithmetic = perMac * (isVector ? usedRows * usedColumns : rows * columns);
    const double feed = usedRows * perInput + usedColumns * perWeight;
    const double step = std::sqrt(arithmetic * arithmetic + feed * feed);
    const double ending = usedRows * usedColumns * perOutput + numbers.tileCycles;
    const double wavesUnsplit =
        product.batch * std::ceil(product.m / rows) * std::ceil(product.n / columns) / card.sms;

    const auto consider = [&](double splits, double joining) {
      const double waves = wavesUnsplit * splits;
      const double waited =
          waves < 1 + kRounding ? 1 : waves + numbers.lastWave * (std::ceil(waves) - waves);
      const double k = product.k / splits;
      const double cycles =
          std::max(waited * (k * step + ending), k * numbers.stepCycles + ending) + joining;
      if (cycles < least) {
        least = cycles;
        best = {.rows = rows, .columns = columns, .splits = splits, .waves = waves};
      }
    };
    consider(1, 0);
    if (const double splits = std::min(mostSplits, 1 / wavesUnsplit); splits > 1) {
      consider(splits, join + splits * perSplit);
    }
  }
  best.seconds = numbers.throttled(least / card.clockHz);
  return best;
}

void Tiling::explain(Explanation& explanation) const {
  explanation.choices = {
      {"tileM", rows}, {"tileN", columns}, {"splitK", std::round(splits)}, {"waves", waves}};
  explanation.notes.push_back(
      fmt::format("tiles of {} x {}{}, in {:.2f} waves", rows, columns,
                  splits > 1 ? fmt::format(" with k split {:.1f} ways", splits) : "", waves));
}

} // namespace vcost::gpu
