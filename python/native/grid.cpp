#include "grid.hpp"

#include "commands/grid/report.hpp"
#include "io/encoding.hpp"
#include "io/file.hpp"

#include <cmath>
#include <optional>
#include <utility>

namespace vcost::python {
namespace {

std::size_t levelsOf(io::Json value) {
  if (!value.is(io::JsonKind::Array)) {
    return 0;
  }
  return value.size() == 0 ? 1 : 1 + levelsOf(*value.begin());
}

/// Whether there are three numbers or more, each the same multiple of the last.
bool growsByFactor(io::Json list) {
  std::vector<double> numbers;
  for (const io::Json value : list) {
    if (!value.is(io::JsonKind::Number) || numbers.emplace_back(value.real()) <= 0) {
      return false;
    }
  }
  for (std::size_t i = 2; i < numbers.size(); ++i) {
    if (numbers[i] / numbers[i - 1] != numbers[1] / numbers[0]) {
      return false;
    }
  }
  return numbers.size() > 2 && numbers[1] > numbers[0];
}

py::str strOf(const std::string& text) { return io::validUtf8(text); }

/// As in JSON, a whole number is an int, and one that is not finite is None.
py::object numberOf(double number) {
  if (number == std::trunc(number) && std::abs(number) < 1e15) {
    return py::int_(static_cast<std::int64_t>(number));
  }
  return std::isfinite(number) ? py::object(py::float_(number)) : py::none();
}

py::object objectOf(const commands::Cell& cell) {
  if (const auto* real = std::get_if<double>(&cell)) {
    return numberOf(*real);
  }
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? strOf(*text) : py::cast(cell);
}

py::object coordinateOf(const commands::Axis& axis, std::size_t index) {
  if (const std::optional<std::uint64_t> number = axis.wholeNumber(index)) {
    return py::int_(*number);
  }
  const io::Json value = axis.value(index);
  return value.is(io::JsonKind::Number) ? numberOf(value.scalar().real())
                                        : strOf(axis.label(index));
}

/// Each point starts as a copy of the one before, so they share the values that are the same.
py::list pointsOf(const commands::Sweep& sweep) {
  const auto copyOf = [](const py::dict& dict) { return owned<py::dict>(PyDict_Copy(dict.ptr())); };
  std::vector<py::str> keys; // Those of the figures, and then those of the axes.
  keys.reserve(sweep.figures.size() + sweep.axes.size());
  for (const commands::Figure& figure : sweep.figures) {
    keys.push_back(strOf(figure.key));
  }
  for (const commands::Axis& axis : sweep.axes) {
    keys.push_back(strOf(axis.name()));
  }
  const py::str atKey("at");
  py::list points;
  py::dict last;
  const commands::Point* before = nullptr;
  std::vector<std::size_t> at(sweep.axes.size());
  for (const commands::Point& point : sweep.points) {
    const py::dict place;
    for (std::size_t i = 0; i != at.size(); ++i) {
      place[keys[sweep.figures.size() + i]] = coordinateOf(sweep.axes[i], at[i]);
    }
    last = before != nullptr ? copyOf(last) : py::dict();
    last[atKey] = place;
    for (std::size_t i = 0; i != sweep.figures.size(); ++i) {
      if (sweep.figures[i].recorded && (before == nullptr || before->cell(i) != point.cell(i))) {
        last[keys[i]] = objectOf(point.cell(i));
      }
    }
    if (!point.refusal.empty()) {
      last["refused"] = strOf(point.refusal);
    }
    points.append(last);
    before = point.refusal.empty() ? &point : nullptr;
    commands::stepToNextPoint(at, sweep.axes);
  }
  return points;
}

/// To parse the JSON would take several times as long as the sweep.
py::dict dictOf(const commands::Sweep& sweep) {
  py::dict all;
  for (const auto& [name, value] : sweep.subject) {
    all[strOf(name)] = strOf(value);
  }
  all["points"] = pointsOf(sweep);
  py::list warnings;
  for (const std::string& warning : sweep.warnings) {
    warnings.append(strOf(warning));
  }
  all["warnings"] = warnings;
  return all;
}

} // namespace

commands::Axis toAxis(const std::string& name, const py::object& given, std::size_t depth,
                      std::size_t mostPoints) {
  const bool isRange = PyRange_Check(given.ptr());
  if (isRange) { // It may be too long to list, or even for `len`.
    const py::slice start(0, static_cast<py::ssize_t>(mostPoints) + 1, 1);
    commands::checkSweepSize(py::len(given[start]), mostPoints);
  }
  io::JsonBuilder values = toDocument(name, given);
  if (isRange || levelsOf(values.root()) > depth) {
    const bool geometric = growsByFactor(values.root());
    return commands::Axis(std::move(values), {}, geometric);
  }
  io::JsonBuilder one;
  return commands::Axis(one.key(name).beginArray().copy(values.root()).endArray());
}

commands::Grid toGrid(const py::object& request, std::size_t mostPoints, const DepthOf& depthOf) {
  commands::Grid grid{.targets = request.attr("targets").cast<std::vector<Target>>(),
                      .mostPoints = mostPoints,
                      .speller = commands::spellAsPython};
  const auto add = [&](commands::Axes& axes, commands::Axis axis) {
    commands::checkSweepSize(grid.size() * axis.size(), mostPoints);
    axes.push_back(std::move(axis));
  };
  for (const auto& [key, values] : request.attr("settings").cast<NamedObjects>()) {
    add(grid.settings, toAxis(key, values, 0, mostPoints));
  }
  for (const auto& [name, values] : request.attr("axes").cast<NamedObjects>()) {
    add(grid.axes, toAxis(name, values, depthOf(name), mostPoints));
  }
  return grid;
}

py::dict sweepAsDict(const py::object& request, const commands::Sweep& outline,
                     const std::function<commands::Sweep(const Poll&)>& run) {
  const auto csv = request.attr("csv").cast<std::optional<std::string>>();
  const auto svg = request.attr("svg").cast<std::optional<std::string>>();
  const commands::Plot plot{textOf(request.attr("plot"))};
  if (svg) {
    commands::checkPlot(outline, plot);
  }
  commands::Sweep sweep;
  interruptibly([&](const Poll& poll) {
    sweep = run(poll);
    if (csv) {
      io::writeFile(*csv, commands::sweepCsv(sweep));
    }
    if (svg) {
      io::writeFile(*svg, commands::sweepSvg(sweep, plot));
    }
  });
  return dictOf(sweep);
}

} // namespace vcost::python
