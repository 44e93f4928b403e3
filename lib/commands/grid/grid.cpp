#include "commands/grid/grid.hpp"

#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "core/text.hpp"
#include "io/target_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace vcost::commands {
namespace {

constexpr std::size_t kMostSweepWarnings = 5;

/// The target, its keys, and then the command's axes backwards, so that its first varies fastest.
Axes allAxes(const Grid& grid) {
  if (grid.targets.empty()) {
    throw Error(ErrorCode::BadTarget, "no target is given; name at least one, such as ipu2");
  }
  io::JsonBuilder names;
  names.key("target").beginArray();
  for (const Target& target : grid.targets) {
    names.text(target.name());
  }
  Axes all{Axis(names.endArray())};
  all.insert(all.end(), grid.settings.begin(), grid.settings.end());
  all.insert(all.end(), grid.axes.rbegin(), grid.axes.rend());
  return all;
}

Settings settingsAt(const Axes& keys, std::span<const std::size_t> at) {
  Settings changes;
  for (std::size_t i = 0; i != keys.size(); ++i) {
    if (const std::optional<std::uint64_t> number = keys[i].wholeNumber(at[i])) {
      changes.emplace_back(keys[i].name(), *number);
    } else {
      io::readSetting(keys[i].value(at[i]), changes);
    }
  }
  return changes;
}

/// `at` ends with the indices of `axes`, backwards.
std::vector<io::Json> valuesAt(const Axes& axes, std::span<const std::size_t> at) {
  std::vector<io::Json> values;
  values.reserve(axes.size());
  for (std::size_t i = 0; i != axes.size(); ++i) {
    values.push_back(axes[i].value(at[at.size() - 1 - i]));
  }
  return values;
}

std::string placeOf(const Axes& axes, const std::vector<std::size_t>& at) {
  std::string place = "at";
  for (std::size_t i = 0; i != at.size(); ++i) {
    place += axes[i].size() == 1 ? "" : fmt::format(" {}={}", axes[i].name(), axes[i].label(at[i]));
  }
  return place;
}

/// Keeps the first few distinct warnings, and counts the points that have others.
class WarningCollector {
public:
  explicit WarningCollector(std::vector<std::string>& kept) : kept_(&kept) {}

  void add(const std::vector<std::string>& warnings) {
    bool dropped = false;
    for (const std::string& warning : warnings) {
      if (std::find(kept_->begin(), kept_->end(), warning) != kept_->end()) {
        continue;
      }
      dropped = kept_->size() >= kMostSweepWarnings;
      if (!dropped) {
        kept_->push_back(warning);
      }
    }
    pointsLeftOut_ += dropped ? 1 : 0;
  }

  void finish() {
    if (pointsLeftOut_ != 0) {
      kept_->push_back(
          fmt::format("other warnings are left out, at {} of the points", pointsLeftOut_));
    }
  }

private:
  std::vector<std::string>* kept_;
  std::size_t pointsLeftOut_ = 0;
};

/// Keeps the points that are refused from ending a sweep.
class Refusals {
public:
  explicit Refusals(Speller speller) : speller_(speller) {}

  /// Calls `fill`. If that is refused, `point` says why.
  void attempt(const auto& fill, Point& point, const auto& place) {
    try {
      fill();
    } catch (const Error& error) {
      if (std::ranges::count(kCodes, error.code()) == 0) {
        throw;
      }
      if (count_++ == 0) {
        first_ = place(error);
      }
      point = {.cells = {}, .refusal = error.text(speller_)};
    }
  }

  /// Throws the first if no point is left.
  void report(std::size_t points, std::vector<std::string>& warnings) const {
    if (!first_) {
      return;
    }
    if (count_ == points) {
      throw Error(*first_);
    }
    warnings.push_back(fmt::format("{} of {} points are refused and have no figures; {}", count_,
                                   points, first_->text(speller_)));
  }

private:
  /// Those that may depend on the values at a point.
  static constexpr std::array kCodes{ErrorCode::BadField,    ErrorCode::BadTarget,
                                     ErrorCode::WrongTarget, ErrorCode::Overflow,
                                     ErrorCode::Placeholder, ErrorCode::DoesNotFit};

  Speller speller_;
  std::size_t count_ = 0;
  std::optional<Error> first_;
};

bool takesKey(const Target& target, const Setting& change) {
  return findKey(detail::TargetData::of(target).kind->keys, canonicalKey(change.key)) != nullptr;
}

} // namespace

std::optional<double> numberIn(const Cell& cell) {
  if (const auto* count = std::get_if<std::uint64_t>(&cell)) {
    return static_cast<double>(*count);
  }
  const auto* real = std::get_if<double>(&cell);
  return real != nullptr ? std::optional(*real) : std::nullopt;
}

const Cell& Point::cell(std::size_t figure) const {
  static const Cell kNone;
  return figure < cells.size() ? cells[figure] : kNone;
}

std::size_t Grid::size() const {
  std::size_t points = 1;
  for (const Axis& axis : allAxes(*this)) {
    points *= axis.size();
    checkSweepSize(points, mostPoints);
  }
  return points;
}

Target Grid::firstTarget() const {
  return targets.at(0).with(settingsAt(settings, std::vector<std::size_t>(settings.size())));
}

std::vector<Target> Grid::firstTargets(std::vector<std::string>& warnings) const {
  return changeEach(targets, settingsAt(settings, std::vector<std::size_t>(settings.size())),
                    warnings);
}

std::vector<io::Json> Grid::firstValues() const {
  return valuesAt(axes, std::vector<std::size_t>(axes.size()));
}

Target Grid::targetAt(std::size_t point) const {
  const std::vector<std::size_t> at = coordinatesOf(point, allAxes(*this));
  std::vector<std::string> passedOver;
  return changeEach(targets, settingsAt(settings, std::span(at).subspan(1)),
                    passedOver)[at.front()];
}

std::vector<io::Json> Grid::valuesAtPoint(std::size_t point) const {
  return valuesAt(axes, coordinatesOf(point, allAxes(*this)));
}

Sweep Grid::outline(std::vector<Figure> figures) const {
  Sweep sweep{.figures = std::move(figures)};
  for (const Axis& axis : allAxes(*this)) {
    if (axis.size() == 1) {
      sweep.constants.emplace_back(axis.name(), axis.label(0));
    } else {
      sweep.axes.push_back(axis);
    }
  }
  return sweep;
}

void Grid::walk(const Measure& measure, Sweep& sweep) const {
  sweep.points.reserve(size());
  stream([&](const Target& target, std::span<const std::size_t> at,
             Point& point) { point = measure(target, valuesAt(axes, at)); },
         [&](Point& point) { sweep.points.push_back(std::move(point)); }, sweep.warnings);
}

void Grid::stream(const Fill& fill, const PointSink& sink,
                  std::vector<std::string>& warnings) const {
  const Axes all = allAxes(*this);
  const std::size_t points = size();
  std::vector<std::size_t> at(all.size());
  const std::span<const std::size_t> keysAt = std::span(at).subspan(1, settings.size());
  const std::span<const std::size_t> axesAt = std::span(at).last(axes.size());
  const auto placed = [&](const Error& error) {
    return points == 1 ? error : error.within(placeOf(all, at));
  };
  WarningCollector collector(warnings);
  Refusals refusals(speller);
  std::vector<std::size_t> changedAt;
  std::vector<Target> changed;
  Point point;
  for (std::size_t done = 1; done <= points; ++done, stepToNextPoint(at, all)) {
    try {
      if (changed.empty() || !std::equal(keysAt.begin(), keysAt.end(), changedAt.begin())) {
        std::vector<std::string> passedOver;
        changed = changeEach(targets, settingsAt(settings, keysAt), passedOver);
        collector.add(passedOver);
        changedAt.assign(keysAt.begin(), keysAt.end());
      }
      refusals.attempt([&] { fill(changed[at.front()], axesAt, point); }, point, placed);
    } catch (const Error& error) {
      throw placed(error);
    }
    if (!point.warnings.empty()) {
      collector.add(std::exchange(point.warnings, {}));
    }
    sink(point);
    if (progress) {
      progress(done, points);
    }
  }
  collector.finish();
  refusals.report(points, warnings);
}

std::vector<Target> changeEach(const std::vector<Target>& targets, const Settings& changes,
                               std::vector<std::string>& warnings) {
  std::vector<Settings> own(targets.size());
  for (const Setting& change : changes) {
    const auto takesIt = [&](const Target& target) { return takesKey(target, change); };
    // A key that none takes goes to all, so that the first says what is wrong with it.
    const bool isKnown = std::ranges::any_of(targets, takesIt);
    std::vector<std::string> lacking;
    for (std::size_t i = 0; i != targets.size(); ++i) {
      if (isKnown && !takesIt(targets[i])) {
        lacking.push_back(targets[i].name());
      } else {
        own[i].push_back(change);
      }
    }
    if (!lacking.empty()) {
      warnings.push_back(fmt::format("the key {} does not apply to {}", inQuotes(change.key),
                                     join(lacking, " or ")));
    }
  }
  std::vector<Target> changed;
  changed.reserve(targets.size());
  for (std::size_t i = 0; i != targets.size(); ++i) {
    changed.push_back(targets[i].with(own[i]));
  }
  return changed;
}

} // namespace vcost::commands
