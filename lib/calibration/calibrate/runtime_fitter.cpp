// A run's time is nearly linear in most host times, and in the inverse of each efficiency. So this
// fits a linearisation by finite differences, and repeats that until the loss stops falling.

#include "calibration/calibrate/runtime_fitter.hpp"

#include "calibration/calibrate/levenberg_marquardt.hpp"
#include "calibration/numbers.hpp"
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
/// The weight of a ridge penalty, which draws a number that the runs hardly show towards no effect.
constexpr double kRidge = 0.005;
constexpr std::size_t kFewestRuns = 4;
/// What a probe must add to a run, for the number to bear on it.
constexpr double kLeastEffect = 0.01;

/// An amount of 0 has no effect. One of 1 doubles the kernels' time, or adds the number's unit.
double amountOf(const model::RuntimeNumber& number) {
  return number.isEfficiency() ? (1 / *number.value) - 1 : *number.value / number.unit;
}

void setAmount(const model::RuntimeNumber& number, double amount) {
  const double value = number.isEfficiency() ? std::clamp(1 / std::max(0.1, 1 + amount), 0.01, 10.0)
                                             : std::clamp(number.unit * amount, 0.0, number.most);
  *number.value = value < 1e-6 * number.unit ? 0 : withDigits(value, 3);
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
    double error = intercepts[run];
    for (std::size_t index = 0; index != amounts.size(); ++index) {
      error += slopes[index][run] * amounts[index];
    }
    return error;
  }

  /// An amount that would fall below its least stays there, and the others are fitted again.
  [[nodiscard]] std::vector<double> best(const std::function<bool(std::size_t)>& counts) const {
    for (std::vector<bool> isAtBound(slopes.size());;) {
      std::vector<double> amounts = bestWith(counts, isAtBound);
      const auto [amount, bound] = std::ranges::mismatch(amounts, least, std::greater_equal());
      if (amount == amounts.end() || std::isnan(*amount)) {
        return amounts;
      }
      isAtBound[static_cast<std::size_t>(amount - amounts.begin())] = true;
    }
  }

  /// Least squares with Cauchy's loss.
  [[nodiscard]] std::vector<double> bestWith(const std::function<bool(std::size_t)>& counts,
                                             const std::vector<bool>& isAtBound) const {
    // A step of 1 changes no run by more than its whole time.
    const auto amountsAt = [&](std::vector<double> point) {
      for (std::size_t index = 0; index != point.size(); ++index) {
        point[index] = isAtBound[index]
                           ? least[index]
                           : point[index] / std::max(1.0, std::ranges::max(slopes[index]));
      }
      return point;
    };
    const auto residuals = [&](const std::vector<double>& point) {
      const std::vector<double> amounts = amountsAt(point);
      std::vector<double> all;
      for (std::size_t run = 0; run != intercepts.size(); ++run) {
        const double error = counts(run) ? at(run, amounts) / kOutlier : 0;
        all.push_back(std::copysign(kOutlier * std::sqrt(std::log1p(error * error)), error));
      }
      std::ranges::transform(amounts, std::back_inserter(all), [](double x) { return kRidge * x; });
      return all;
    };
    return amountsAt(leastSquaresPoint(residuals, slopes.size()));
  }

  std::vector<double> intercepts;
  std::vector<std::vector<double>> slopes{};
  std::vector<double> least{};
};

std::vector<model::RuntimeNumber> numbersNamed(model::Runtime& runtime,
                                               std::span<const std::string> keys) {
  std::vector<model::RuntimeNumber> numbers = numbersOf(runtime);
  std::vector<std::string> known;
  std::ranges::transform(numbers, std::back_inserter(known), &model::RuntimeNumber::key);
  for (const std::string& key : keys) {
    if (std::ranges::count(known, key) == 0) {
      throw Error(ErrorCode::BadInput, fmt::format("{} cannot be fitted; {}", inQuotes(key),
                                                   suggest(key, "keys", known)));
    }
  }
  std::erase_if(numbers, [&](const model::RuntimeNumber& number) {
    // The other numbers are confounded with these, unless the runs are many and varied.
    const bool isUsual = (number.isEfficiency() && !number.key.ends_with(".network")) ||
                         number.key.ends_with(".step") || number.key.ends_with(".sequence") ||
                         number.key.ends_with(".devices");
    return keys.empty() ? !isUsual : std::ranges::count(keys, number.key) == 0;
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

/// Linearises around `runtime`, whose errors are `given`. `numbers` point into it.
LinearErrors linearised(const model::Runtime& runtime,
                        std::span<const model::RuntimeNumber> numbers,
                        std::span<const TimedRun> runs, const std::vector<double>& given,
                        double step) {
  LinearErrors errors{given};
  for (const model::RuntimeNumber& number : numbers) {
    const double value = *number.value;
    const double amount = amountOf(number);
    setAmount(number, value == number.most ? amount - step : amount + step);
    const double taken = amountOf(number) - amount;
    std::vector<double>& slope = errors.slopes.emplace_back(errorsUnder(runtime, runs));
    *number.value = value;
    for (std::size_t run = 0; run != runs.size(); ++run) {
      slope[run] = taken == 0 ? 0 : (slope[run] - given[run]) / taken;
      errors.intercepts[run] -= amount * slope[run];
    }
    errors.least.push_back(number.isEfficiency() ? -0.9 : 0);
  }
  return errors;
}

/// The host's time for a step of training may be a thousand times that for a server's step.
void scaleUnit(model::RuntimeNumber& number, std::span<const TimedRun> runs) {
  if (number.key == "hostMicroseconds.step") {
    const double shortest = std::ranges::min(runs, {}, &TimedRun::seconds).seconds;
    number.unit = std::clamp(0.1 * 1e6 * shortest, number.unit, 0.1 * number.most);
  }
}

double lossOf(std::span<const double> errors) {
  double loss = 0;
  for (const double error : errors) {
    loss += std::log1p(error * error / (kOutlier * kOutlier));
  }
  return loss;
}

/// A line search towards the linearisation's optimum. It gives the new errors.
std::vector<double> lineSearch(const model::Runtime& runtime,
                               std::span<const model::RuntimeNumber> numbers,
                               std::span<const TimedRun> runs, const LinearErrors& errors,
                               std::vector<double> given) {
  const std::vector<double> best = errors.best([](std::size_t /*run*/) { return true; });
  std::vector<double> start;
  std::ranges::transform(numbers, std::back_inserter(start), amountOf);
  for (const double share : {1.0, 0.5, 0.2, 0.0}) {
    for (std::size_t index = 0; index != numbers.size(); ++index) {
      setAmount(numbers[index], std::lerp(start[index], best[index], share));
    }
    if (std::vector<double> now = errorsUnder(runtime, runs); lossOf(now) < lossOf(given)) {
      return now;
    }
  }
  return given;
}

} // namespace

RuntimeFit fitRuntime(const model::Runtime& start, std::span<const TimedRun> runs,
                      std::span<const std::string> keys) {
  if (runs.size() < kFewestRuns) {
    throw Error(ErrorCode::BadInput,
                fmt::format("a fit needs {} runs under the runtime {}, but has only {}",
                            kFewestRuns, inQuotes(start.name), runs.size()));
  }
  std::vector<double> given = errorsUnder(start, runs);
  RuntimeFit fit{.runtime = start, .before = summarise(given)};
  for (std::size_t run = 0; run != runs.size(); ++run) {
    constexpr double kMostRatio = 100; // A queue can make a first token miss by nearly as much.
    if (const double ratio = 1 + given[run]; ratio > kMostRatio || ratio * kMostRatio < 1) {
      throw Error(ErrorCode::BadInput, fmt::format("{}: it took {:.3g} times its estimate; check "
                                                   "that its time is in seconds, and its target",
                                                   runs[run].place, 1 / ratio));
    }
  }
  std::vector<model::RuntimeNumber> fitted = numbersNamed(fit.runtime, keys);
  if (!keys.empty()) {
    std::ranges::for_each(fitted, [&](model::RuntimeNumber& number) { scaleUnit(number, runs); });
  }
  std::erase_if(fitted, [&](const model::RuntimeNumber& number) {
    const std::vector<double> slope =
        linearised(fit.runtime, {&number, 1}, runs, given, 1).slopes.front();
    const auto moved =
        std::ranges::count_if(slope, [](double s) { return std::abs(s) > kLeastEffect; });
    if (std::cmp_less(moved, kFewestRuns) && !keys.empty()) {
      throw Error(ErrorCode::BadInput, fmt::format("{} bears on {} of the runs, but a fit needs {}",
                                                   inQuotes(number.key), moved, kFewestRuns));
    }
    return std::cmp_less(moved, kFewestRuns);
  });
  if (fitted.empty()) {
    throw Error(ErrorCode::BadInput, "no number of a runtime bears on these runs");
  }
  std::ranges::transform(fitted, std::back_inserter(fit.keys), &model::RuntimeNumber::key);
  LinearErrors errors;
  for (const double step : {0.5, 0.25, 0.2, 0.1, 0.1, 0.1}) {
    constexpr double kLeastGain = 0.99;
    const double before = lossOf(given);
    errors = linearised(fit.runtime, fitted, runs, given, step);
    given = lineSearch(fit.runtime, fitted, runs, errors, std::move(given));
    if (lossOf(given) >= kLeastGain * before) {
      break;
    }
  }
  fit.fitted = summarise(given);
  std::set<std::string_view> networks;
  std::ranges::for_each(runs, [&](const TimedRun& run) { networks.insert(run.network); });
  if (networks.size() > 1) {
    fit.leftOut = errorsLeftOut(errors, runs, networks);
  }
  return fit;
}

} // namespace vcost::calibration
