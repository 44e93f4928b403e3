#include "calibration/calibrate/calibrate.hpp"

#include "calibration/calibrate/set_fitter.hpp"
#include "calibration/numbers.hpp"
#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "core/tuned_sets.hpp"
#include "vcost/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <random>
#include <set>
#include <utility>

namespace vcost::calibration {
namespace {

/// More than any timing can tell.
constexpr int kSignificantDigits = 4;

/// The rows that one set of numbers is fitted to.
struct SetRows {
  std::string key;
  std::vector<Timing> timings;
  /// Whether they rest on another set too, which must then be fitted first.
  bool dependsOnOthers = false;
};

std::vector<Tunable> tunablesOf(const Timing& timing, const Target& target) {
  Explanation explanation;
  static_cast<void>(timing.vertex.estimate(timing.measured->fields, target, &explanation));
  return std::move(explanation.tunables);
}

bool isSameMachine(const Target& a, const Target& b) {
  return &a.settings() == &b.settings() ||
         std::ranges::equal(a.settings(), b.settings(), [](const Setting& x, const Setting& y) {
           return x.key == y.key && valueText(x) == valueText(y);
         });
}

using RowCounts = std::map<std::string, std::size_t>;

std::string countsText(const RowCounts& counts) {
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [name, count] : counts) {
    parts.push_back(fmt::format("{} of {}", count, name));
  }
  return join(parts, ", ");
}

/// Groups rows by the set that they calibrate, in the order of fitting, and warns of other rows.
std::vector<SetRows> rowsBySet(const Registry& registry, const Target& target,
                               const std::vector<Measurement>& rows,
                               std::vector<std::string>& warnings) {
  std::map<std::string, SetRows> sets;
  RowCounts otherTargets;
  RowCounts untunable;
  for (const Measurement& row : rows) {
    if (!isSameMachine(row.target, target)) {
      ++otherTargets[row.target.name()];
      continue;
    }
    try {
      const Timing timing{registry.resolve(row.vertex), &row};
      if (const std::vector<Tunable> numbers = tunablesOf(timing, target); numbers.empty()) {
        ++untunable[timing.vertex.family().name];
      } else {
        SetRows& set = sets[setOf(numbers.front())];
        set.key = setOf(numbers.front());
        set.timings.push_back(timing);
        set.dependsOnOthers = set.dependsOnOthers || setOf(numbers.back()) != set.key;
      }
    } catch (const Error& error) {
      throw error.within(row.place());
    }
  }
  if (!otherTargets.empty()) {
    warnings.push_back(fmt::format("rows of targets other than {} are left out: {}",
                                   inQuotes(target.name()), countsText(otherTargets)));
  }
  if (!untunable.empty()) {
    warnings.push_back(fmt::format("rows of vertices that have no numbers to calibrate are left "
                                   "out: {}; `vcost fit` finds formulas for those",
                                   countsText(untunable)));
  }
  std::vector<SetRows> ordered(sets.size());
  std::ranges::transform(sets, ordered.begin(), [](const auto& entry) { return entry.second; });
  std::ranges::stable_sort(ordered, {}, &SetRows::dependsOnOthers);
  return ordered;
}

std::vector<Tunable> numbersOf(const SetRows& set, const Target& target, bool fresh) {
  std::vector<Tunable> numbers = tunablesOf(set.timings.front(), target);
  std::erase_if(numbers, [&](const Tunable& number) { return setOf(number) != set.key; });
  for (Tunable& number : numbers) {
    number.value = fresh ? number.typical : number.value;
  }
  return numbers;
}

/// Each row's error under a fit that did not see it.
ErrorStatistics crossValidate(const SetFitter& fitter, std::vector<Timing> timings,
                              std::size_t folds, const std::function<void()>& onFit) {
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): the same rows must give the same report
  std::ranges::shuffle(timings, std::mt19937_64(timings.size()));
  std::vector<double> errors;
  for (std::size_t fold = 0; fold != folds; ++fold) {
    std::vector<Timing> seen;
    std::vector<Timing> unseen;
    for (std::size_t i = 0; i != timings.size(); ++i) {
      (i % folds == fold ? unseen : seen).push_back(timings[i]);
    }
    if (!unseen.empty()) {
      std::ranges::copy(fitter.errors(unseen, fitter.fit(seen)), std::back_inserter(errors));
    }
    onFit();
  }
  return summarise(std::move(errors));
}

/// `fitted`, with a record of the rows that its numbers explain. An outlier covers nothing. Nor
/// does a fit with a number stuck at its bound, since the other numbers make up for that one.
Target withCoverage(const Target& fitted, const SetRows& set, bool isStopped) {
  constexpr double kOutlierFactor = 2;
  Coverage coverage{.machine = Coverage::Machine::of(fitted)};
  std::set<std::string> vertices;
  for (const auto& [vertex, measured] : set.timings) {
    const Result result = vertex.estimate(measured->fields, fitted);
    const double ratio = static_cast<double>(result.cycles) / measured->cycles;
    if (ratio > 1 / kOutlierFactor && ratio < kOutlierFactor) {
      const double seconds = result.seconds(fitted);
      vertices.insert(vertex.name());
      coverage.seconds.include(withDigits(seconds, kSignificantDigits));
      coverage.flopsPerSecond.include(
          withDigits(static_cast<double>(result.flops) / seconds, kSignificantDigits));
    }
  }
  const bool explainsAny = coverage.seconds.most != 0;
  if (isStopped) {
    coverage.seconds = coverage.flopsPerSecond = {0, 0};
  }
  Settings record = coverage.settings(set.key);
  if (set.key.starts_with(detail::kTunedGroup)) {
    std::ranges::move(detail::recordOfTuned(fitted, set.key, {vertices.begin(), vertices.end()}),
                      std::back_inserter(record));
  }
  // A kind that declares its numbers one by one has no place for the record.
  const TargetKey* group = findKey(detail::TargetData::of(fitted).kind->keys, record.front().key);
  const bool hasPlace = group != nullptr && group->domain == TargetKey::Domain::Any;
  return hasPlace && (explainsAny || isStopped) ? fitted.with(record) : fitted;
}

/// The median of the measured times over the estimated ones.
double medianSlowdown(std::vector<double> errors) {
  const auto middle = errors.begin() + std::ssize(errors) / 2;
  std::ranges::nth_element(errors, middle);
  return 1 / std::max(1 + *middle, 1e-15);
}

std::vector<CalibratedSet::Number> fitNumbers(const SetFitter& fitter, const SetRows& set,
                                              const std::vector<Tunable>& priors) {
  const std::vector<double> values = fitter.fit(set.timings);
  const std::vector<bool> determined = fitter.areDetermined(set.timings, values);
  std::vector<CalibratedSet::Number> numbers;
  numbers.reserve(priors.size());
  for (std::size_t i = 0; i != priors.size(); ++i) {
    // The rows may have pushed a number far, to where it no longer matters.
    const Tunable& prior = priors[i];
    const bool isKept =
        !determined[i] && std::abs(std::log(values[i] / prior.value)) < prior.spread / 2;
    const double rounded =
        std::clamp(withDigits(values[i], kSignificantDigits), prior.least, prior.most);
    numbers.push_back({prior.key, prior.value, isKept ? prior.value : rounded, isKept,
                       fitter.isAtLimit(set.timings, values, i)});
  }
  return numbers;
}

/// Whether a number at its bound spoils the fit. For a GPU only a poor fit counts: users cannot
/// widen its ranges, and most of its many numbers affect few rows.
bool isStopped(const CalibratedSet& set) {
  constexpr double kPoorFit = 0.25;
  return std::ranges::any_of(set.numbers, &CalibratedSet::Number::isAtLimit) &&
         (set.key.starts_with(detail::kTunedGroup) || set.fitted.median > kPoorFit);
}

} // namespace

Calibration calibrate(const Registry& registry, const Target& target,
                      const std::vector<Measurement>& rows, const CalibrateOptions& options) {
  Calibration calibration{.target = target};
  const std::vector<SetRows> sets = rowsBySet(registry, target, rows, calibration.warnings);
  if (sets.empty()) {
    throw Error(ErrorCode::BadInput,
                fmt::format("nothing is left to calibrate: {}", join(calibration.warnings, "; ")));
  }

  const auto hasEnoughRows = [](const SetRows& set) {
    return set.timings.size() >= kFewestRowsOfSet;
  };
  const auto fits =
      static_cast<std::size_t>(std::ranges::count_if(sets, hasEnoughRows)) * (options.folds + 1);
  std::size_t done = 0;
  const auto onFit = [&] {
    if (options.onProgress) {
      options.onProgress(++done, fits);
    }
  };
  for (const SetRows& set : sets) {
    const std::vector<Tunable> priors = numbersOf(set, calibration.target, options.fresh);
    const SetFitter fitter(calibration.target, priors);
    const SetFitter unfitted(target, priors);
    const std::vector<double> before = unfitted.errors(set.timings, fitter.priors());
    CalibratedSet result{
        .key = set.key, .before = summarise(before), .slowdown = medianSlowdown(before)};
    for (const Timing& timing : set.timings) {
      result.rows.push_back(static_cast<std::size_t>(timing.measured - rows.data()));
    }
    if (hasEnoughRows(set)) {
      result.numbers = fitNumbers(fitter, set, priors);
      onFit();
      if (options.folds != 0) {
        result.after = crossValidate(fitter, set.timings, options.folds, onFit);
      }
      std::vector<double> values(priors.size());
      std::ranges::transform(result.numbers, values.begin(), &CalibratedSet::Number::value);
      result.fitted = summarise(fitter.errors(set.timings, values));
      result.isStopped = isStopped(result);
      calibration.target = withCoverage(fitter.targetWith(values), set, result.isStopped);
    }
    calibration.sets.push_back(std::move(result));
  }
  return calibration;
}

} // namespace vcost::calibration
