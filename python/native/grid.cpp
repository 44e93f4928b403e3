#include "grid.hpp"

#include "commands/grid/report.hpp"
#include "io/file.hpp"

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

std::string sweepAsJson(const py::object& request, const commands::Sweep& outline,
                        const std::function<commands::Sweep(const Poll&)>& run) {
  const auto csv = request.attr("csv").cast<std::optional<std::string>>();
  const auto svg = request.attr("svg").cast<std::optional<std::string>>();
  const commands::Plot plot{textOf(request.attr("plot"))};
  if (svg) {
    commands::checkPlot(outline, plot);
  }
  std::string text;
  interruptibly([&](const Poll& poll) {
    const commands::Sweep sweep = run(poll);
    if (csv) {
      io::writeFile(*csv, commands::sweepCsv(sweep));
    }
    if (svg) {
      io::writeFile(*svg, commands::sweepSvg(sweep, plot));
    }
    text = commands::sweepJson(sweep);
  });
  return text;
}

} // namespace vcost::python
