#include "commands/model/model_sweep.hpp"

#include "commands/model/model_file.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::commands {
namespace {

bool isOfLanguageModels(const ModelRequest& request) {
  return std::ranges::all_of(request.paths, model::transformer::isConfig);
}

const Axis* countNamed(const ModelRequest& request, std::string_view name) {
  const auto found = std::ranges::find(request.counts, name, &Axis::name);
  return found == request.counts.end() ? nullptr : &*found;
}

std::vector<Figure> sweptFigures(const ModelRequest& request) {
  using Style = Figure::Style;
  const bool generates = isOfLanguageModels(request);
  const std::string requests = countNamed(request, "stages") == nullptr ? "" : "requests/s";
  std::vector<Figure> figures{{"cycles", generates ? "" : "cycles"},
                              {"seconds", generates ? "request" : "time", Style::Seconds},
                              {"runsPerSecond", generates ? requests : "runs/s", Style::Rate},
                              {"macs"},
                              {"shareOfPeak", "of peak", Style::Share},
                              {"memory", "memory", Style::Bytes},
                              {"fits", "fits", Style::Text},
                              {"partial", "", Style::Text},
                              {"fidelity", "", Style::Text},
                              {"doubt", "fidelity", Style::Text, false}};
  if (generates) {
    figures.insert(figures.begin(), {{"firstTokenSeconds", "first token", Style::Seconds},
                                     {"secondsPerToken", "later token", Style::Seconds},
                                     {"tokensPerSecond", "tokens/s"}});
  }
  return figures;
}

Point sweptPoint(NetworkReport report, bool generates) {
  const model::Costing& costing = report.costings.front();
  const model::NetworkCost& cost = costing.cost;
  const std::string fidelity(spelling(cost.fidelity()));
  Point point{{cost.cycles(), cost.seconds(), costing.runsPerSecond(), cost.macs(),
               cost.shareOfPeak(), cost.memory.total(), cost.memory.fits(), cost.isLowerBound(),
               fidelity, fidelity + (cost.isLowerBound() ? ", partial" : "")},
              std::move(report.warnings),
              cost.memory.fits()};
  if (const auto& times = costing.generation; generates && times) {
    point.cells.insert(point.cells.begin(),
                       {times->firstTokenSeconds, times->secondsPerToken, times->tokensPerSecond});
  }
  // The table says how much each point needs, so one warning at the end serves them all.
  std::erase(point.warnings, costing.misfit);
  return point;
}

/// The request's own axes, and last, if there are two files, one that holds their paths.
Grid gridWithFiles(const ModelRequest& request) {
  Grid grid = request.grid();
  if (request.paths.size() > 1) {
    io::JsonBuilder paths;
    paths.key("file").beginArray();
    for (const std::string& path : request.paths) {
      paths.text(path);
    }
    grid.axes.emplace_back(std::move(paths.endArray()));
  }
  return grid;
}

/// The sizes of a language model's request that were left to their defaults.
void addDefaultSizes(const ModelRequest& request, Sweep& sweep) {
  const model::GenerationRequest usual;
  for (const auto& [name, size] :
       {std::pair("batch", usual.batch), std::pair("prompt", usual.prompt),
        std::pair("generate", usual.generate)}) {
    if (isOfLanguageModels(request) && countNamed(request, name) == nullptr) {
      sweep.constants.emplace_back(name, std::to_string(size));
    }
  }
}

} // namespace

Plot plotFor(const ModelRequest& request) {
  if (!request.metric.empty()) {
    return {request.metric};
  }
  return isOfLanguageModels(request) ? Plot{"tokensPerSecond", "secondsPerToken"} : Plot{"seconds"};
}

Sweep sweepModel(MachinePool& machines, const ModelRequest& request) {
  const Grid grid = gridWithFiles(request);
  Sweep sweep = grid.outline(sweptFigures(request));
  addDefaultSizes(request, sweep);
  if (request.plots || !request.metric.empty()) {
    checkPlot(sweep, plotFor(request));
  }
  ModelFile first(request, request.paths.front(), machines);
  ModelFile last(request, request.paths.back(), machines);
  const bool generates = isOfLanguageModels(request);
  std::vector<std::string> names;
  std::string firstBadSplit;
  const auto costAt = [&](const Target& target, std::span<const io::Json> values) {
    const bool isFirst =
        request.paths.size() == 1 || values.back().string() == request.paths.front();
    try {
      NetworkReport report =
          (isFirst ? first : last)
              .report({&target, 1}, values.first(request.dims.size() + request.counts.size()));
      if (std::ranges::find(names, report.name) == names.end()) {
        names.push_back(report.name);
      }
      return sweptPoint(std::move(report), generates);
    } catch (const Error& error) {
      // A range of devices or stages may hold some into which the network cannot be split.
      const bool isOfSplit = error.field() == "devices" || error.field() == "stages";
      const Axis* split = isOfSplit ? countNamed(request, error.field()) : nullptr;
      if (split == nullptr || split->size() == 1) {
        throw;
      }
      firstBadSplit = firstBadSplit.empty() ? error.what() : firstBadSplit;
      return Point{};
    }
  };
  grid.walk(costAt, sweep);
  if (names.empty()) {
    throw Error(ErrorCode::BadInput, "no point of the sweep can run: " + firstBadSplit);
  }
  if (!firstBadSplit.empty()) {
    sweep.warnings.push_back("a point that cannot be split has no figures: " + firstBadSplit);
  }
  if (!std::ranges::all_of(sweep.points, &Point::plotted)) {
    sweep.warnings.emplace_back(
        "a point that does not fit is timed as if it did, and is left out of a plot");
  }
  sweep.subject = {{"network", join(names, " and ")}};
  return sweep;
}

} // namespace vcost::commands
