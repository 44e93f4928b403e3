#include "gpu/product.hpp"

#include <array>
#include <span>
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

} // namespace vcost::gpu
