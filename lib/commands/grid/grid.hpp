#pragma once

// What every sweep shares: a grid of targets, target keys and a command's own axes, with named
// figures at each point. "grid/report.hpp" shows the result.

#include "commands/grid/axis.hpp"
#include "commands/spellers.hpp"
#include "vcost/target.hpp"

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace vcost::commands {

/// One column of a sweep's results.
struct Figure {
  /// How a table shows a number. A Rate or a Share is plotted on a linear scale.
  enum class Style : std::uint8_t { Plain, Seconds, Bytes, Rate, Share, Text };

  /// Its name in CSV and JSON, and for a plot.
  std::string key;
  /// Its name in a table; empty to leave it out there.
  std::string heading{};
  Style style = Style::Plain;
  /// Whether CSV and JSON hold it.
  bool recorded = true;
};

/// The value of a figure at a point; nothing if it has none there.
using Cell = std::variant<std::monostate, std::uint64_t, double, bool, std::string>;

[[nodiscard]] std::optional<double> numberIn(const Cell& cell);

struct Point {
  [[nodiscard]] const Cell& cell(std::size_t figure) const;

  /// One for each figure. Those left off the end have no value.
  std::vector<Cell> cells;
  std::vector<std::string> warnings{};
  /// False for a point that must not be taken for a choice, such as one that does not fit.
  bool plotted = true;
  /// Why an estimator refused the point, which then has no figures.
  std::string refusal{};
};

/// It may move from the point.
using PointSink = std::function<void(Point&)>;

/// The figures at every point of a grid.
struct Sweep {
  using Named = std::pair<std::string, std::string>;

  /// What was swept, such as {"vertex", name}. JSON starts with these, and CSV and a plot with the
  /// first.
  std::vector<Named> subject{};
  /// What stayed the same.
  std::vector<Named> constants{};
  /// What varied.
  Axes axes{};
  std::vector<Figure> figures{};
  /// In the order of `coordinatesOf`. Their warnings are moved to `warnings`.
  std::vector<Point> points{};
  std::vector<std::string> warnings{};
  /// For the subtitle of a plot, such as "fidelity rough".
  std::string remark{};

  /// Stands in for `points` where there are too many to keep.
  struct Replay {
    /// Works them out again, in order.
    std::function<void(const PointSink&)> run;
    bool hasRefusals = false;
  };
  std::optional<Replay> replay{};
};

using Progress = std::function<void(std::size_t done, std::size_t total)>;

/// Every combination of some targets, values for their keys, and a command's own axes.
struct Grid {
  /// `values` has one for each of the command's axes, in their order.
  using Measure = std::function<Point(const Target& target, std::span<const io::Json> values)>;
  /// Sets every member of the point. `at` has an index for each of the command's axes, last first.
  using Fill = std::function<void(const Target& target, std::span<const std::size_t> at, Point&)>;

  std::vector<Target> targets{};
  /// A key applies to the targets that have it.
  Axes settings{};
  /// The first that varies is the one that a plot runs along.
  Axes axes{};
  std::size_t mostPoints = 1'000'000;
  /// Called after each point. What it throws ends the walk.
  Progress progress{};
  /// For the options that a refusal names.
  Speller speller = spellAsFlags;

  /// Throws Limit if there are too many.
  [[nodiscard]] std::size_t size() const;
  /// What a Measure is given at the first point, for a grid that has no other.
  [[nodiscard]] Target firstTarget() const;
  [[nodiscard]] std::vector<Target> firstTargets(std::vector<std::string>& warnings) const;
  [[nodiscard]] std::vector<io::Json> firstValues() const;
  /// What a Measure is given at any point. Points with the same target follow one another.
  [[nodiscard]] Target targetAt(std::size_t point) const;
  [[nodiscard]] std::vector<io::Json> valuesAtPoint(std::size_t point) const;
  /// A sweep with its constants, axes and figures, and no points yet.
  [[nodiscard]] Sweep outline(std::vector<Figure> figures) const;
  /// Fills in the points of an outline. One that is refused is marked, unless all are. That error,
  /// like any other, says at which point it arose.
  void walk(const Measure& measure, Sweep& sweep) const;
  /// The same, but each point goes to `sink`, and the next then reuses its memory.
  void stream(const Fill& fill, const PointSink& sink, std::vector<std::string>& warnings) const;
};

/// Each target with those of the `changes` that its kind has; a warning names each that is passed
/// over. Throws BadTarget for a bad value, or a key that none of them has.
[[nodiscard]] std::vector<Target> changeEach(const std::vector<Target>& targets,
                                             const Settings& changes,
                                             std::vector<std::string>& warnings);

} // namespace vcost::commands
