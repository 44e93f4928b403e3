#include "commands/grid/report.hpp"
#include "core/text.hpp"
#include "render/chart.hpp"

#include <fmt/core.h>

namespace vcost::commands {
namespace {

using render::Chart;

std::size_t plottedFigure(const Sweep& sweep, const std::string& key) {
  std::vector<std::string> metrics;
  for (std::size_t i = 0; i != sweep.figures.size(); ++i) {
    if (sweep.figures[i].style != Figure::Style::Text &&
        metrics.emplace_back(sweep.figures[i].key) == key) {
      return i;
    }
  }
  throw Error(ErrorCode::BadInput,
              fmt::format("cannot plot {}; {}", inQuotes(key), suggest(key, "metrics", metrics)));
}

Chart::Axis rulerOf(const Figure& figure, bool geometric) {
  const bool isRatio = figure.style == Figure::Style::Rate || figure.style == Figure::Style::Share;
  const bool hasOwnUnit = figure.style == Figure::Style::Plain && !figure.heading.empty();
  return {hasOwnUnit ? figure.heading : figure.key,
          geometric && !isRatio ? Chart::Scale::Log10 : Chart::Scale::Linear,
          figure.style == Figure::Style::Seconds ? "s" : ""};
}

std::string lineName(const Axes& axes, const std::vector<std::size_t>& at) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i + 1 < axes.size(); ++i) {
    const std::string label = axes[i].label(at[i]);
    parts.push_back(axes[i].name() == "target" ? label : axes[i].name() + '=' + label);
  }
  return join(parts, ", ");
}

std::string subtitleOf(const Sweep& sweep) {
  std::vector<std::string> parts;
  parts.reserve(sweep.constants.size() + 1);
  for (const auto& [name, value] : sweep.constants) {
    parts.push_back(fmt::format("{}={}", name, value));
  }
  if (!sweep.remark.empty()) {
    parts.push_back(sweep.remark);
  }
  return join(parts, ", ");
}

std::optional<double> plottedValue(const Point& point, std::size_t figure) {
  return point.plotted ? numberIn(point.cell(figure)) : std::nullopt;
}

bool holdsOnlyNumbers(const Axis& axis) {
  for (std::size_t i = 0; i != axis.size(); ++i) {
    if (!axis.value(i).is(io::JsonKind::Number)) {
      return false;
    }
  }
  return true;
}

} // namespace

void checkPlot(const Sweep& sweep, const Plot& plot) {
  plottedFigure(sweep, plot.y);
  if (!plot.x.empty()) {
    plottedFigure(sweep, plot.x);
  }
  if (sweep.axes.empty() || (plot.x.empty() && !holdsOnlyNumbers(sweep.axes.back()))) {
    throw Error(ErrorCode::BadInput, "a plot needs a range of numbers, such as 1:1024");
  }
  std::size_t lines = 1;
  for (std::size_t i = 0; i + 1 != sweep.axes.size(); ++i) {
    lines *= sweep.axes[i].size();
  }
  if (lines > Chart::kMostSeries) {
    throw Error(ErrorCode::Limit,
                fmt::format("the plot would have {} lines along '{}', and the most is {}", lines,
                            sweep.axes.back().name(), Chart::kMostSeries));
  }
}

std::string sweepSvg(const Sweep& sweep, const Plot& plot) {
  checkPlot(sweep, plot);
  const Axis& along = sweep.axes.back();
  const bool isAlongAxis = plot.x.empty();
  const std::size_t y = plottedFigure(sweep, plot.y);
  const std::size_t x = isAlongAxis ? y : plottedFigure(sweep, plot.x);
  const Chart::Axis axisRuler{along.name(),
                              along.isGeometric() ? Chart::Scale::Log2 : Chart::Scale::Linear};
  Chart chart{.title = sweep.subject.at(0).second,
              .subtitle = subtitleOf(sweep),
              .x = isAlongAxis ? axisRuler : rulerOf(sweep.figures[x], false),
              .y = rulerOf(sweep.figures[y], isAlongAxis && along.isGeometric())};
  for (std::size_t i = 0; i != sweep.points.size(); ++i) {
    const std::vector<std::size_t> at = coordinatesOf(i, sweep.axes);
    if (at.back() == 0) {
      chart.series.push_back({lineName(sweep.axes, at)});
    }
    const std::optional<double> height = plottedValue(sweep.points[i], y);
    const std::optional<double> across =
        isAlongAxis ? along.value(at.back()).scalar().real() : plottedValue(sweep.points[i], x);
    if (height && across) {
      chart.series.back().points.push_back(
          {*across, *height,
           fmt::format("{}={}: {}", along.name(), along.label(at.back()), *height)});
    }
  }
  return render::renderSvg(chart);
}

} // namespace vcost::commands
