#include "machines/kernels/launcher.hpp"

#include "work/runtime_file.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

constexpr std::string_view kRuntimeBeatsPeaks =
    "the runtime's efficiency beats the target's peak rates, so those give its time";

} // namespace

/// A runtime's kernels for experts may beat the estimator's on a small layer, but not on one that
/// keeps the matrix units busy already.
double Launcher::efficiencyOfExperts(const Price& kernel, Count macs, Element element) const {
  constexpr double kBestShareOfPeak = 0.6;
  const double share =
      peaks_->computeCycles(2 * macs, element).real() / max(1, kernel.cycles()).real();
  return std::min(runtime_->efficiency.experts, std::max(1.0, kBestShareOfPeak / share));
}

double Launcher::efficiencyOf(const planner::Convolution* conv) const {
  const Runtime::Efficiency& efficiency = runtime_->efficiency;
  if (conv == nullptr || conv->groups == 1) {
    return conv == nullptr ? efficiency.matmul : efficiency.convolution;
  }
  return conv->groups == conv->inChannels ? efficiency.depthwiseConvolution
                                          : efficiency.groupedConvolution;
}

double Launcher::usedShareOfUnits(Element element) const {
  const std::optional<double> sms =
      runtime_->attentionRate == 0 ? std::nullopt : target_->number("sms");
  return sms ? std::min(1.0, Count(runtime_->attentionRate).real() * *sms * target_->clockHz() /
                                 target_->peakRate(element))
             : 1;
}

Price Launcher::multiplying(Price&& kernel, Count macs, const ProductType& type,
                            double efficiency) const {
  const Count flops = 2 * macs;
  const Count atPeak = peaks_->computeCycles(flops, type.element);
  slowUnderLoad(kernel.launches.front(), type.element);
  Price price = launched(std::move(kernel), efficiency, atPeak);
  price.flops = flops;
  if (const Count cycles = price.cycles(); cycles + 1 < atPeak) {
    price.flops = Count::floor(flops.real() * cycles.real() / atPeak.real());
    price.warnings.emplace_back(
        "it is faster than the peak allows for its MACs, as Winograd's method or a measured "
        "time can be, so only the flops that fit its time count towards the share of peak");
  }
  type.chargeTo(price, macs, target_->peakRate(type.element));
  return price;
}

/// A network keeps the matrix units busy for longer than a kernel that is timed alone, and a card
/// with little power then slows down. Time that waited for memory hides some of that.
void Launcher::slowUnderLoad(Launch& launch, Element element) const {
  if (const std::optional<double> share = target_->number("sustainedShare");
      share && target_->matrixRate(element)) {
    planner::Phases phases = launch.phases;
    const Count slowed = Count::round(static_cast<double>(phases.compute) / *share);
    phases.exchange = minusOrZero(Count(phases.compute) + phases.exchange, slowed).value();
    phases.compute = slowed.value();
    retime(launch, phases);
  }
}

Price Launcher::launched(Price&& price, double efficiency, Count atPeak) const {
  Launch& launch = price.launches.front();
  planner::Phases phases = launch.phases;
  if (const Count busy = phases.total() - phases.sync; atPeak != 0) {
    const double most = std::max(1.0, busy.real() / atPeak.real());
    if (efficiency > most && !isBuiltin(*runtime_)) {
      price.warnings.emplace_back(kRuntimeBeatsPeaks);
    }
    efficiency = std::min(efficiency, most);
  }
  for (const planner::Phase phase :
       {&planner::Phases::compute, &planner::Phases::exchange, &planner::Phases::reduction}) {
    phases.*phase = Count::round(static_cast<double>(phases.*phase) / efficiency).value();
  }
  holdToPeaks(price, phases);
  // While the host launches one kernel, the device runs the one before.
  const Count ofHost = peaks_->cyclesOf(1e-6 * runtime_->host.kernel);
  retime(launch, phases += {.sync = minusOrZero(ofHost, phases.total()).value()});
  return std::move(price);
}

/// Every launch passes through here, so none beats the machine's peaks.
void Launcher::holdToPeaks(Price& price, planner::Phases& phases) const {
  constexpr double kNoticeable = 1.02;
  const Launch& launch = price.launches.front();
  const auto isShort = [&](Count cycles) {
    return kNoticeable * cycles.real() < price.leastCycles.real();
  };
  if (isShort(launch.cycles())) {
    price.doubt(fmt::format("the estimator of {} beats the target's peak rates, so those give "
                            "its time",
                            launch.vertex.substr(0, launch.vertex.find('<'))));
  } else if (isShort(phases.total()) && !isBuiltin(*runtime_)) {
    price.warnings.emplace_back(kRuntimeBeatsPeaks);
  }
  std::uint64_t& waiting = phases.reduction == 0 ? phases.exchange : phases.reduction;
  // No efficiency moves bytes while the kernel is still being launched.
  const Count least = max(price.leastCycles, min(launch.cycles(), price.leastCycles + phases.sync));
  waiting += minusOrZero(least, phases.total()).value();
}

} // namespace vcost::model
