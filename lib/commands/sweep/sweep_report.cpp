#include "commands/sweep/sweep_report.hpp"

#include "core/text.hpp"
#include "io/csv_writer.hpp"
#include "io/json_writer.hpp"
#include "render/chart.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::commands {
namespace {

using Cells = std::vector<std::string>;

Cells followedBy(Cells cells, const Cells& more) {
  cells.insert(cells.end(), more.begin(), more.end());
  return cells;
}

Cells axisNames(const Sweep& sweep) {
  Cells names;
  for (const SweepAxis& axis : sweep.axes) {
    names.push_back(axis.name);
  }
  return names;
}

Cells labelsAt(const Sweep& sweep, std::size_t point) {
  const std::vector<std::size_t> at = sweep.coordinates(point);
  Cells labels;
  for (std::size_t i = 0; i != at.size(); ++i) {
    labels.push_back(sweep.axes[i].labels[at[i]]);
  }
  return labels;
}

std::string cyclesLabel(const Sweep& sweep) {
  return sweep.points.front().result.runsOn == RunsOn::Worker ? "worker cycles" : "cycles";
}

double metricOf(const SweepPoint& point, std::string_view metric) {
  if (metric == "cycles" || metric == "flops") {
    return static_cast<double>(metric == "cycles" ? point.result.cycles : point.result.flops);
  }
  if (metric == "seconds" || metric == "flopsPerCycle") {
    return metric == "seconds" ? point.seconds : point.flopsPerCycle;
  }
  throw Error(
      ErrorCode::BadInput,
      fmt::format("cannot plot {}; {}", inQuotes(metric),
                  suggest(metric, "metrics", {"cycles", "seconds", "flops", "flopsPerCycle"})));
}

std::string seriesName(const Sweep& sweep, const Cells& labels) {
  Cells parts;
  for (std::size_t i = 0; i + 1 < labels.size(); ++i) {
    const std::string& axis = sweep.axes[i].name;
    parts.push_back(axis == "target" ? labels[i] : axis + '=' + labels[i]);
  }
  return join(parts, ", ");
}

} // namespace

std::string sweepText(const Sweep& sweep) {
  render::Table table("");
  table.add(followedBy(axisNames(sweep),
                       {cyclesLabel(sweep), "flops", "time", "flops/cycle", "fidelity"}));
  for (std::size_t i = 0; i != sweep.points.size(); ++i) {
    const SweepPoint& point = sweep.points[i];
    table.add(followedBy(labelsAt(sweep, i),
                         {std::to_string(point.result.cycles), std::to_string(point.result.flops),
                          render::withPrefix(point.seconds, "s"),
                          fmt::format("{:.3f}", point.flopsPerCycle),
                          std::string(spelling(point.result.fidelity))}));
  }
  return table.text();
}

std::string sweepCsv(const Sweep& sweep) {
  Cells constantNames{"vertex"};
  Cells constants{sweep.vertex};
  for (const std::string& constant : sweep.constants) {
    constantNames.push_back(constant.substr(0, constant.find('=')));
    constants.push_back(constant.substr(constant.find('=') + 1));
  }
  std::string text =
      io::csvRecord(followedBy(followedBy(constantNames, axisNames(sweep)),
                               {"cycles", "flops", "seconds", "runsOn", "fidelity"}));
  for (std::size_t i = 0; i != sweep.points.size(); ++i) {
    const Result& result = sweep.points[i].result;
    text += io::csvRecord(
        followedBy(followedBy(constants, labelsAt(sweep, i)),
                   {std::to_string(result.cycles), std::to_string(result.flops),
                    fmt::format("{}", sweep.points[i].seconds),
                    std::string(spelling(result.runsOn)), std::string(spelling(result.fidelity))}));
  }
  return text;
}

std::string sweepJson(const Sweep& sweep) {
  std::string text;
  io::JsonWriter json(text);
  json.beginObject().member("vertex", sweep.vertex).member("module", sweep.module);
  json.key("points").beginArray();
  for (std::size_t i = 0; i != sweep.points.size(); ++i) {
    const Cells labels = labelsAt(sweep, i);
    json.beginObject().key("at").beginObject();
    for (std::size_t axis = 0; axis != labels.size(); ++axis) {
      json.key(sweep.axes[axis].name);
      if (const std::optional<ValueView> number = io::parseNumber(labels[axis])) {
        json.value(*number);
      } else {
        json.value(labels[axis]);
      }
    }
    const Result& result = sweep.points[i].result;
    json.endObject().member("cycles", result.cycles).member("flops", result.flops);
    json.member("seconds", sweep.points[i].seconds).member("runsOn", spelling(result.runsOn));
    json.member("fidelity", spelling(result.fidelity)).endObject();
  }
  json.endArray().array("warnings", sweep.warnings).endObject();
  return text + '\n';
}

void checkPlot(const std::vector<SweepAxis>& axes, std::string_view metric) {
  metricOf({}, metric);
  const auto isNumber = [](const std::string& label) { return io::parseNumber(label).has_value(); };
  if (axes.empty() ||
      !std::all_of(axes.back().labels.begin(), axes.back().labels.end(), isNumber)) {
    throw Error(ErrorCode::BadInput, "a plot needs a range of numbers, such as data=1:1024");
  }
  std::size_t lines = 1;
  for (std::size_t i = 0; i + 1 != axes.size(); ++i) {
    lines *= axes[i].labels.size();
  }
  if (lines > render::Chart::kMostSeries) {
    throw Error(ErrorCode::Limit,
                fmt::format("the plot would have {} lines along '{}', and the most is {}", lines,
                            axes.back().name, render::Chart::kMostSeries));
  }
}

std::string sweepSvg(const Sweep& sweep, std::string_view metric) {
  checkPlot(sweep.axes, metric);
  const SweepAxis& along = sweep.axes.back();
  Fidelity worst = Fidelity::Measured;
  render::Chart chart{.title = sweep.vertex,
                      .x = {along.name, along.geometric ? render::Chart::Scale::Log2
                                                        : render::Chart::Scale::Linear},
                      .y = {metric == "cycles" ? cyclesLabel(sweep) : std::string(metric),
                            along.geometric && metric != "flopsPerCycle"
                                ? render::Chart::Scale::Log10
                                : render::Chart::Scale::Linear}};
  for (std::size_t i = 0; i != sweep.points.size(); ++i) {
    const Cells labels = labelsAt(sweep, i);
    if (i % along.labels.size() == 0) {
      chart.series.push_back({seriesName(sweep, labels)});
    }
    const double value = metricOf(sweep.points[i], metric);
    chart.series.back().points.push_back(
        {io::parseNumber(labels.back()).value_or(0).real(), value,
         fmt::format("{}={}: {}", along.name, labels.back(), value)});
    worst = std::max(worst, sweep.points[i].result.fidelity);
  }
  chart.subtitle =
      join(followedBy(sweep.constants, {fmt::format("fidelity {}", spelling(worst))}), ", ");
  return render::renderSvg(chart);
}

} // namespace vcost::commands
