// A run's time is nearly linear in each host time, and in the inverse of each efficiency. So each
// number is probed once, and the fits need no further estimates.

#include "calibration/calibrate/runtime_fitter.hpp"

#include "calibration/calibrate/levenberg_marquardt.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"
#include "work/runtime_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace vcost::calibration {
namespace {

/// A run with a relative error of this size counts half.
constexpr double kOutlier = 0.15;
/// Towards no effect, for a number that the runs hardly tell.
constexpr double kPull = 0.005;
constexpr std::size_t kFewestRuns = 4;
/// What a probe must add to a run, for the number to bear on it.
constexpr double kLeastEffect = 0.01;

/// An `amount` of 0 has no effect. One of 1 doubles the kernels' time, or adds a millisecond.
void put(const model::RuntimeNumber& number, double amount) {
  const double value = number.isEfficiency ? std::clamp(1 / std::max(0.1, 1 + amount), 0.01, 10.0)
                                           : std::clamp(1000 * amount, 0.0, 1e6);
  *number.value = std::stod(fmt::format("{:.3g}", value));
}

std::vector<double> errorsUnder(const model::Runtime& runtime, std::span<const TimedRun> runs) {
  std::vector<double> errors;
  errors.reserve(runs.size());
  for (const TimedRun& run : runs) {
    errors.push_back(relativeError(run.estimate(runtime), run.seconds));
  }
  return errors;
}

/// The errors of the runs, as a function of the amounts.
struct LinearErrors {
  [[nodiscard]] double at(std::size_t run, const std::vector<double>& amounts) const {
    double error = plain[run];
    for (std::size_t index = 0; index != amounts.size(); ++index) {
      error += slopes[index][run] * std::max(amounts[index], least[index]);
    }
    return error;
  }

  /// Least squares with Cauchy's loss.
  [[nodiscard]] std::vector<double> best(const std::function<bool(std::size_t)>& counts) const {
    // A step of 1 changes no run by more than its whole time.
    const auto amountsAt = [&](std::vector<double> point) {
      for (std::size_t index = 0; index != point.size(); ++index) {
        point[index] /= std::max(1.0, std::ranges::max(slopes[index]));
      }
      return point;
    };
    const auto residuals = [&](const std::vector<double>& point) {
      const std::vector<double> amounts = amountsAt(point);
      std::vector<double> all;
      for (std::size_t run = 0; run != plain.size(); ++run) {
        const double error = counts(run) ? at(run, amounts) / kOutlier : 0;
        all.push_back(std::copysign(kOutlier * std::sqrt(std::log1p(error * error)), error));
      }
      std::ranges::transform(amounts, std::back_inserter(all), [](double x) { return kPull * x; });
      return all;
    };
    return amountsAt(leastSquaresPoint(residuals, slopes.size()));
  }

  std::vector<double> plain;
  std::vector<std::vector<double>> slopes{};
  std::vector<double> least{};
};

std::vector<model::RuntimeNumber> numbersNamed(model::Runtime& runtime,
                                               std::span<const std::string> keys) {
  std::vector<model::RuntimeNumber> numbers = numbersOf(runtime);
  std::vector<std::string> known;
  std::ranges::transform(numbers, std::back_inserter(known), &model::RuntimeNumber::key);
  // It shows only in kernels that are shorter, so no time is linear in it.
  std::erase(known, "hostMicroseconds.kernel");
  for (const std::string& key : keys) {
    if (std::ranges::count(known, key) == 0) {
      throw Error(ErrorCode::BadInput, fmt::format("{} cannot be fitted; {}", inQuotes(key),
                                                   suggest(key, "keys", known)));
    }
  }
  std::erase_if(numbers, [&](const model::RuntimeNumber& number) {
    return std::ranges::count(keys.empty() ? std::span<const std::string>(known) : keys,
                              number.key) == 0;
  });
  return numbers;
}

ErrorStatistics errorsLeftOut(const LinearErrors& errors, std::span<const TimedRun> runs,
                              const std::set<std::string_view>& networks) {
  std::vector<double> unseen;
  for (const std::string_view network : networks) {
    const std::vector<double> amounts =
        errors.best([&](std::size_t run) { return runs[run].network != network; });
    for (std::size_t run = 0; run != runs.size(); ++run) {
      if (runs[run].network == network) {
        unseen.push_back(errors.at(run, amounts));
      }
    }
  }
  return summarise(std::move(unseen));
}

} // namespace

RuntimeFit fitRuntime(const model::Runtime& start, std::span<const TimedRun> runs,
                      std::span<const std::string> keys) {
  if (runs.size() < kFewestRuns) {
    throw Error(ErrorCode::BadInput,
                fmt::format("there are {} runs under the runtime {}, but a fit needs {}",
                            runs.size(), inQuotes(start.name), kFewestRuns));
  }
  const std::vector<double> given = errorsUnder(start, runs);
  RuntimeFit fit{.runtime = start, .before = summarise(given)};
  for (std::size_t run = 0; run != runs.size(); ++run) {
    constexpr double kMostRatio = 20;
    if (const double ratio = 1 + given[run]; ratio > kMostRatio || ratio * kMostRatio < 1) {
      throw Error(ErrorCode::BadInput, fmt::format("{}: it took {:.3g} times its estimate; check "
                                                   "that its time is in seconds, and its target",
                                                   runs[run].place, 1 / ratio));
    }
  }
  std::vector<model::RuntimeNumber> fitted;
  LinearErrors errors{given};
  for (const model::RuntimeNumber& number : numbersNamed(fit.runtime, keys)) {
    const double value = *number.value;
    const double amount = number.isEfficiency ? (1 / value) - 1 : value / 1000;
    put(number, amount + 1);
    std::vector<double> slope = errorsUnder(fit.runtime, runs);
    *number.value = value;
    std::ranges::transform(slope, given, slope.begin(), std::minus());
    const auto moved = std::ranges::count_if(slope, [](double s) { return s > kLeastEffect; });
    if (std::cmp_less(moved, kFewestRuns)) {
      if (!keys.empty()) {
        throw Error(ErrorCode::BadInput,
                    fmt::format("{} bears on {} of the runs, but a fit needs {}",
                                inQuotes(number.key), moved, kFewestRuns));
      }
      continue;
    }
    for (std::size_t run = 0; run != runs.size(); ++run) {
      errors.plain[run] -= amount * slope[run];
    }
    errors.slopes.push_back(std::move(slope));
    errors.least.push_back(number.isEfficiency ? -0.9 : 0);
    fitted.push_back(number);
    fit.keys.push_back(number.key);
  }
  if (fitted.empty()) {
    throw Error(ErrorCode::BadInput, "no number of a runtime bears on these runs");
  }
  const std::vector<double> amounts = errors.best([](std::size_t /*run*/) { return true; });
  for (std::size_t index = 0; index != fitted.size(); ++index) {
    put(fitted[index], amounts[index]);
  }
  fit.fitted = summarise(errorsUnder(fit.runtime, runs));
  std::set<std::string_view> networks;
  std::ranges::for_each(runs, [&](const TimedRun& run) { networks.insert(run.network); });
  if (networks.size() > 1) {
    fit.leftOut = errorsLeftOut(errors, runs, networks);
  }
  return fit;
}

} // namespace vcost::calibration
