#include "calibration/fit/factors.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace vcost::calibration {
namespace {

/// Every step up to this one is tried.
constexpr std::uint64_t kLargestOddStep = 256;
constexpr std::uint64_t kLargestStep = std::uint64_t{1} << 24;

// About 1 in 20 for a step that the machine suggests, and 1 in 500 for another.
constexpr double kLikelyStepCost = 6;
constexpr double kOddStepCost = 12.5;
constexpr double kRoundingDownCost = 2;

/// Whole vectors, for one worker or for each.
std::set<std::uint64_t> likelySteps(std::uint64_t workers) {
  std::set<std::uint64_t> steps;
  for (std::uint64_t width = 1; width <= kLargestStep; width *= 2) {
    steps.insert({width, width * workers});
  }
  return steps;
}

void addSteps(std::vector<Factor>& factors, const Factor plain, const StepHints& hints) {
  const Column& values = plain.quantity->values;
  const double most = *std::max_element(values.begin(), values.end());
  const auto add = [&](Factor::Rounding rounding, std::uint64_t step, double cost,
                       const Quantity* scale) {
    if (static_cast<double>(step) < most && (step > 1 || scale != nullptr)) {
      factors.push_back({plain.quantity, plain.cost + cost, rounding, step, scale});
    }
  };
  const std::set<std::uint64_t> likely = likelySteps(hints.workers);
  for (const std::uint64_t step : likely) {
    add(Factor::Rounding::Up, step, kLikelyStepCost, nullptr);
    add(Factor::Rounding::Down, step, kLikelyStepCost + kRoundingDownCost, nullptr);
    for (const Quantity& scale : hints.scales) {
      add(Factor::Rounding::Up, step, kLikelyStepCost, &scale);
    }
  }
  std::set<std::uint64_t> odd;
  for (std::uint64_t step = 1; step <= kLargestOddStep; ++step) {
    odd.insert(step);
    if (step <= kLargestOddStep / 4) {
      odd.insert(step * hints.workers);
    }
  }
  for (const std::uint64_t step : odd) {
    if (!likely.contains(step)) {
      add(Factor::Rounding::Up, step, kOddStepCost, nullptr);
    }
  }
}

} // namespace

bool Quantity::varies() const {
  return std::any_of(values.begin(), values.end(),
                     [&](double value) { return value != values.front(); });
}

double Factor::at(std::size_t row) const {
  const double value = quantity->values[row];
  if (rounding == Rounding::None) {
    return value;
  }
  const double steps =
      value / (static_cast<double>(step) * (scale != nullptr ? scale->values[row] : 1));
  return rounding == Rounding::Up ? std::ceil(steps) : std::floor(steps);
}

formula::Formula Factor::formula() const {
  using formula::Formula;
  if (rounding == Rounding::None) {
    return quantity->formula;
  }
  Formula divisor = Formula::number(static_cast<double>(step));
  if (scale != nullptr) {
    divisor = step == 1 ? scale->formula : divisor * scale->formula;
  }
  const Formula steps = quantity->formula / divisor;
  return rounding == Rounding::Up ? Formula::ceil(steps) : Formula::floor(steps);
}

std::vector<Factor> factorsOf(const std::vector<Quantity>& quantities, const StepHints& hints) {
  const auto varying = std::count_if(quantities.begin(), quantities.end(),
                                     [](const Quantity& quantity) { return quantity.varies(); });
  const double cost = 2 * std::log(static_cast<double>(varying + 1));
  std::vector<Factor> factors;
  for (const Quantity& quantity : quantities) {
    if (quantity.varies()) {
      factors.push_back({&quantity, cost});
      addSteps(factors, factors.back(), hints);
    }
  }
  return factors;
}

} // namespace vcost::calibration
