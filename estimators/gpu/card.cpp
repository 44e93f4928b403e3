#include "gpu/card.hpp"

#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <string>
#include <string_view>

namespace vcost::gpu {
namespace {

std::optional<int> capabilityOf(std::string_view architecture) {
  constexpr std::string_view kPrefix = "sm_";
  if (!architecture.starts_with(kPrefix)) {
    return std::nullopt;
  }
  int number = 0;
  const char* const end = architecture.data() + architecture.size();
  std::from_chars(architecture.data() + kPrefix.size(), end, number);
  return number > 0 ? std::optional(number) : std::nullopt;
}

[[noreturn, gnu::cold]] void throwLacks(Element type) {
  const std::string key = fmt::format("matrixFlopsPerSecond.{}", spelling(type));
  throw Error(ErrorCode::BadTarget,
              fmt::format("this card does not multiply {}; if it does, give its peak as '{}'",
                          spelling(type), key),
              key);
}

} // namespace

Card::Card(const Target& target)
    : sms(target.gpu().sms.real()), clockHz(target.clockHz()),
      bytesPerSecond(target.gpu().memoryBytesPerSecond.real()),
      l2Bytes(target.gpu().l2Bytes.real()), capability(capabilityOf(target.architecture())),
      isAmd(target.architecture().starts_with("gfx")),
      fpuFlops_(2 * sms * target.gpu().fpusPerSm.real() * clockHz) {
  for (std::size_t i = 0; i != units_.size(); ++i) {
    const auto type = static_cast<Element>(i);
    const double peak = target.peakRate(type);
    if (type == Element::F32) { // The model runs it on the FPUs of every card.
      units_.at(i) = Units{.flopsPerSecond = fpuFlops_, .areFpus = true};
    } else if (type == Element::F64) {
      units_.at(i) = Units{.flopsPerSecond = peak == 0 ? fpuFlops_ / 2 : peak, .areFpus = true};
    } else if (target.matrixRate(type) || type == Element::F16) {
      units_.at(i) = Units{.flopsPerSecond = peak, .areFpus = !target.matrixRate(type)};
    }
  }
}

Units Card::unitsFor(Element type) const {
  const std::optional<Units>& units = units_.at(static_cast<std::size_t>(type));
  if (!units) {
    throwLacks(type);
  }
  return *units;
}

Units Card::unitsFor16Bits() const {
  const Units half = unitsFor(Element::F16);
  const Units brain = units_.at(static_cast<std::size_t>(Element::Bf16)).value_or(half);
  return brain.flopsPerSecond > half.flopsPerSecond ? brain : half;
}

bool Card::hasHalvedMatrixUnits() const {
  // Such cards have twice the FPUs' rate, and all others at least four times.
  const Units half = unitsFor16Bits();
  return !half.areFpus && half.flopsPerSecond < 3 * fpuFlops_;
}

bool Card::isForGraphics() const {
  constexpr std::array kArchitectures{61, 75, 86, 87, 89, 120, 121};
  return std::ranges::count(kArchitectures, capability.value_or(0)) != 0;
}

bool Card::isLowPower() const {
  // No target gives its power, but only such cards have so narrow a bus.
  constexpr double kNarrowBus = 400e9;
  return bytesPerSecond < kNarrowBus;
}

double Card::usableBandwidth() const {
  // GDDR keeps its check bits among the data. HBM has lines for them, and GeForce cards have none.
  constexpr double kBesideCheckBits = 0.88;
  return isForGraphics() && !hasHalvedMatrixUnits() ? kBesideCheckBits : 1;
}

double Card::smWidth() const {
  return unitsFor16Bits().flopsPerSecond * (hasHalvedMatrixUnits() ? 2 : 1) / (sms * clockHz);
}

Combinations productTypes() {
  using enum Element;
  return oneOf(F16, Bf16, F32, Tf32, F64, F8, F4, S8, S4);
}

Combinations everyType() {
  using enum Element;
  return productTypes() + oneOf(Bool, S2, S16, S32, S64);
}

} // namespace vcost::gpu
