#include "calibration/calibrate/set_fitter.hpp"

#include "calibration/calibrate/levenberg_marquardt.hpp"
#include "calibration/error_statistics.hpp"
#include "core/tuned_sets.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <optional>
#include <utility>

namespace vcost::calibration {
namespace {

/// The usual error of a model, as a natural logarithm.
constexpr double kUsualError = 0.1;
/// A model's errors are correlated, so any number of rows weighs at most as much as this many.
constexpr double kIndependentRows = 200;
constexpr double kOutlierError = 0.25;
/// What is left of the weight of a prior that the rows contradict.
constexpr double kDoubtedPrior = 0.1;
/// A search cannot start on a bound, only this share of the range inside it.
constexpr double kMargin = 0.02;

double logRatio(double error) { return std::log(std::max(1 + error, 1e-12)); }

/// A residual whose square is Cauchy's loss, which grows only as the logarithm of a large error.
double robustResidual(double error) {
  const double scaled = logRatio(error) / kUsualError;
  return std::copysign(std::sqrt(2 * std::log1p(scaled * scaled / 2)), scaled);
}

/// Maps the whole line onto a number's range, and 0 onto its prior.
double valueAt(const Tunable& number, double coordinate) {
  const double range = std::log(number.most / number.least);
  const double start =
      std::clamp(std::log(number.value / number.least) / range, kMargin, 1 - kMargin);
  const double share = 1 / (1 + (1 / start - 1) * std::exp(-coordinate));
  return std::clamp(number.least * std::exp(range * share), number.least, number.most);
}

/// A number under a `max` has no slope until it is near enough, so a search can leave it far off
/// and take its rows for outliers. This scans each coordinate for a much better point.
std::optional<std::vector<double>> scanCoordinates(const std::vector<double>& point,
                                                   const Residuals& residualsAt) {
  constexpr double kMuchBetter = 0.7;
  constexpr int kHalfSteps = 16;
  const auto lossAt = [&](const std::vector<double>& each) {
    const std::vector<double> residuals = residualsAt(each);
    return std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  };
  std::optional<std::vector<double>> best;
  double least = kMuchBetter * lossAt(point);
  for (std::size_t i = 0; i != point.size(); ++i) {
    std::vector<double> moved = point;
    for (int step = -kHalfSteps; step <= kHalfSteps; ++step) {
      moved[i] = step / 2.0;
      if (const double loss = lossAt(moved); loss < least) {
        least = loss;
        best = moved;
      }
    }
  }
  return best;
}

std::vector<double> searchFrom(const std::vector<double>& start, const Residuals& residualsAt) {
  const auto shifted = [&](std::vector<double> step) {
    std::ranges::transform(step, start, step.begin(), std::plus());
    return step;
  };
  return shifted(leastSquaresPoint(
      [&](const std::vector<double>& step) { return residualsAt(shifted(step)); }, start.size()));
}

} // namespace

SetFitter::SetFitter(Target target, std::vector<Tunable> numbers)
    : target_(std::move(target)), numbers_(std::move(numbers)) {
  for (const Tunable& number : numbers_) {
    const bool isSound = number.least > 0 && number.least < number.most && number.spread > 0 &&
                         number.least <= number.value && number.value <= number.most;
    if (!isSound) {
      throw Error(ErrorCode::BadDeclaration,
                  "the tunable '" + number.key +
                      "' must lie in a range above zero, and have a spread above zero");
    }
  }
}

std::vector<double> SetFitter::priors() const {
  std::vector<double> values(numbers_.size());
  std::ranges::transform(numbers_, values.begin(), &Tunable::value);
  return values;
}

std::vector<double> SetFitter::valuesAt(const std::vector<double>& point) const {
  std::vector<double> values(numbers_.size());
  std::ranges::transform(numbers_, point, values.begin(), valueAt);
  return values;
}

Target SetFitter::targetWith(const std::vector<double>& values) const {
  Settings changes;
  changes.reserve(values.size());
  for (std::size_t i = 0; i != values.size(); ++i) {
    changes.emplace_back(numbers_[i].key, values[i]);
  }
  return target_.with(changes);
}

std::vector<double> SetFitter::errors(std::span<const Timing> timings,
                                      const std::vector<double>& values) const {
  const Target target = targetWith(values);
  std::vector<double> found;
  found.reserve(timings.size() + numbers_.size());
  for (const auto& [vertex, measured] : timings) {
    const Result result = vertex.estimate(measured->fields, target);
    found.push_back(relativeError(static_cast<double>(result.cycles), measured->cycles));
  }
  return found;
}

std::vector<double> SetFitter::fit(std::span<const Timing> timings) const {
  const double priorWeight =
      std::sqrt(std::max(1.0, static_cast<double>(timings.size()) / kIndependentRows));
  std::vector<double> values = fitWith(timings, priorWeight);
  // If most rows look like outliers, it is the prior that is wrong.
  if (summarise(errors(timings, values)).median > kOutlierError) {
    values = fitWith(timings, kDoubtedPrior * priorWeight);
  }
  return values;
}

std::vector<double> SetFitter::fitWith(std::span<const Timing> timings, double priorWeight) const {
  const auto residualsAt = [&](const std::vector<double>& point) {
    const std::vector<double> values = valuesAt(point);
    std::vector<double> residuals = errors(timings, values);
    std::ranges::transform(residuals, residuals.begin(), robustResidual);
    for (std::size_t i = 0; i != values.size(); ++i) {
      residuals.push_back(priorWeight * std::log(values[i] / numbers_[i].value) /
                          numbers_[i].spread);
    }
    return residuals;
  };
  const std::vector<double> point = leastSquaresPoint(residualsAt, numbers_.size());
  const std::vector<double> left = errors(timings, valuesAt(point));
  const bool hasOutliers =
      std::ranges::count_if(left, [](double error) { return std::abs(error) > kOutlierError; }) > 1;
  // A GPU's priors are near already, and its many numbers would triple the time of a fit.
  const bool isGuessed = numbers_.front().key.starts_with(detail::kTunedGroup);
  const auto restart =
      hasOutliers && isGuessed ? scanCoordinates(point, residualsAt) : std::nullopt;
  return valuesAt(restart ? searchFrom(*restart, residualsAt) : point);
}

std::vector<bool> SetFitter::areDetermined(std::span<const Timing> timings,
                                           const std::vector<double>& values) const {
  const std::vector<double> here = errors(timings, values);
  std::vector<bool> determined;
  for (std::size_t i = 0; i != values.size(); ++i) {
    // Would the rows notice if the number were one spread smaller or larger?
    const Tunable& number = numbers_[i];
    double change = 0;
    for (const double direction : {-1, 1}) {
      std::vector<double> moved = values;
      moved[i] =
          std::clamp(values[i] * std::exp(direction * number.spread), number.least, number.most);
      const std::vector<double> there = errors(timings, moved);
      for (std::size_t row = 0; row != here.size(); ++row) {
        change += std::pow((logRatio(there[row]) - logRatio(here[row])) / kUsualError, 2) / 2;
      }
    }
    determined.push_back(change >= 1);
  }
  return determined;
}

bool SetFitter::isAtLimit(std::span<const Timing> timings, const std::vector<double>& values,
                          std::size_t index) const {
  constexpr double kStep = 1.1;
  const Tunable& number = numbers_[index];
  const double value = values[index];
  const bool isLow = value / number.least < number.most / value;
  if ((isLow ? value / number.least : number.most / value) > kStep) {
    return false;
  }
  // No estimate can be had beyond the range, so a step inwards gives each row's slope.
  std::vector<double> inside = values;
  inside[index] = std::clamp(isLow ? value * kStep : value / kStep, number.least, number.most);
  const std::vector<double> here = errors(timings, values);
  const std::vector<double> there = errors(timings, inside);
  std::size_t dependent = 0;
  std::size_t wantingBeyond = 0;
  for (std::size_t row = 0; row != here.size(); ++row) {
    const double error = logRatio(here[row]);
    const double slope = (logRatio(there[row]) - error) / std::log(kStep);
    if (std::abs(slope) > 0.5) {
      ++dependent;
      wantingBeyond += error * slope > 0 && std::abs(error) > kUsualError ? 1 : 0;
    }
  }
  return 2 * wantingBeyond > dependent;
}

} // namespace vcost::calibration
