#include "commands/model/model_sweep.hpp"

#include "commands/model/reporter.hpp"
#include "commands/model/summary.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace vcost::commands {
namespace {

std::vector<Figure> sweptFigures(const ModelRequest& request) {
  using Style = Figure::Style;
  const bool generates = request.generates() && !request.trains;
  const std::string requests = request.count("stages") == nullptr ? "" : "requests/s";
  const bool variesChip = std::ranges::count(request.settings, "onChipBytes", &Axis::name) != 0;
  std::vector<Figure> figures{{"cycles", generates ? "" : "cycles"},
                              {"seconds", generates ? "request" : "time", Style::Seconds},
                              {"runsPerSecond", generates ? requests : "runs/s", Style::Rate},
                              {"macs"},
                              {"shareOfPeak", "of peak", Style::Share},
                              {"memory", "memory", Style::Bytes},
                              {"fits", "fits", Style::Text},
                              {"partial", "", Style::Text},
                              {"fidelity", "", Style::Text},
                              {"doubt", "fidelity", Style::Text, false},
                              {"trafficBytes", variesChip ? "traffic" : "", Style::Bytes}};
  if (request.generates()) {
    const bool isShown = request.trains || request.count("concurrency") != nullptr;
    figures.push_back(
        {std::string(kDeviceRate.key), isShown ? "tokens/s/device" : "", Style::Plain});
  }
  for (auto at = kGenerationFigures.rbegin(); generates && at != kGenerationFigures.rend(); ++at) {
    figures.insert(figures.begin(), {std::string(at->key), std::string(at->heading),
                                     at->isTime ? Style::Seconds : Style::Plain});
  }
  return figures;
}

Point sweptPoint(NetworkReport report, bool isOfLanguage) {
  const model::NetworkCost& cost = report.costs.front();
  const std::string fidelity(spelling(cost.fidelity()));
  const ValueView macs = macsOf(cost);
  Point point{{cost.cycles(), cost.seconds(), cost.runsPerSecond(),
               macs.kind() == ValueView::Kind::Real ? Cell(macs.real()) : Cell(macs.size()),
               cost.shareOfPeak(), cost.memory.total(), cost.memory.fits(), cost.isLowerBound(),
               fidelity, fidelity + (cost.isLowerBound() ? ", partial" : ""), cost.trafficBytes},
              std::move(report.warnings),
              cost.memory.fits()};
  if (isOfLanguage) {
    point.cells.emplace_back(
        cost.training
            ? cost.training->tokensPerSecondPerDevice
            : cost.generation.value_or(model::GenerationTimes()).tokensPerSecondPerDevice);
  }
  if (const auto& times = cost.generation; isOfLanguage && times) {
    for (const GenerationFigure& figure : std::views::reverse(kGenerationFigures)) {
      point.cells.insert(point.cells.begin(), *times.*figure.value);
    }
  }
  // The table says how much each point needs, so one warning at the end serves them all.
  std::erase(point.warnings, cost.misfit);
  return point;
}

/// The nodes that have no cost at a point.
struct Gap {
  std::size_t point;
  bool isOfFirstFile;
  std::size_t nodes = 0;
  std::string why{};
};

Gap gapIn(const model::NetworkCost& cost, std::size_t point, bool isOfFirstFile) {
  Gap gap{point, isOfFirstFile};
  for (const model::Layer& layer : cost.layers) {
    if (layer.status == model::Layer::Status::Unmodelled) {
      ++gap.nodes;
      gap.why =
          gap.why.empty() || layer.macs != 0 ? inQuotes(layer.name) + ": " + layer.plan : gap.why;
    }
  }
  return gap;
}

/// A point that leaves out more nodes than others do would look quicker for it.
void refusePartialPoints(std::span<const Gap> gaps, Sweep& sweep) {
  std::map<bool, std::size_t> fewest;
  for (const Gap& gap : gaps) {
    std::size_t& least = fewest.try_emplace(gap.isOfFirstFile, gap.nodes).first->second;
    least = std::min(least, gap.nodes);
  }
  std::size_t refused = 0;
  for (const Gap& gap : gaps) {
    if (gap.nodes > fewest.at(gap.isOfFirstFile)) {
      sweep.points[gap.point] = {.cells = {}, .refusal = gap.why};
      ++refused;
    }
  }
  if (refused != 0) {
    sweep.warnings.push_back(fmt::format(
        "{} of {} points have no figures, because an estimator refuses some of their nodes",
        refused, sweep.points.size()));
  }
}

/// The request's own axes, and last, if there are two files, one that holds their paths.
Grid gridWithFiles(const ModelRequest& request) {
  Grid grid = request.grid();
  if (request.subjects.size() > 1) {
    io::JsonBuilder paths;
    paths.key("file").beginArray();
    for (const Subject& subject : request.subjects) {
      paths.text(subject.path);
    }
    grid.axes.emplace_back(std::move(paths.endArray()));
  }
  return grid;
}

/// The sizes of a language model's request that were left to their defaults.
void addDefaultSizes(const ModelRequest& request, Sweep& sweep) {
  const model::Request usual;
  for (const auto& [name, size] : {std::pair<std::string_view, std::uint64_t>("batch", usual.batch),
                                   {"prompt", usual.prompt},
                                   {"generate", usual.generate}}) {
    if (request.generates() && request.count(name) == nullptr &&
        name != (request.trains ? "generate" : "") &&
        (name != "batch" ||
         (request.count("concurrency") == nullptr && request.count("replicas") == nullptr &&
          request.count("microBatch") == nullptr))) {
      sweep.constants.emplace_back(name, std::to_string(size));
    }
  }
}

} // namespace

Plot plotFor(const ModelRequest& request) {
  if (!request.metric.empty()) {
    return {request.metric};
  }
  return request.generates() && !request.trains
             ? Plot{std::string(kTokenRate.key), std::string(kLaterToken.key)}
             : Plot{"seconds"};
}

Sweep sweepModel(const model::Coster& coster, const ModelRequest& request) {
  const Grid grid = gridWithFiles(request);
  Sweep sweep = grid.outline(sweptFigures(request));
  addDefaultSizes(request, sweep);
  if (request.plots || !request.metric.empty()) {
    checkPlot(sweep, plotFor(request));
  }
  Reporter first(request, request.subjects.front(), coster);
  Reporter last(request, request.subjects.back(), coster);
  std::vector<std::string> names;
  std::string firstBadSplit;
  std::vector<Gap> gaps;
  const auto costAt = [&](const Target& target, std::span<const io::Json> values) {
    const bool isFirst =
        request.subjects.size() == 1 || values.back().string() == request.subjects.front().path;
    try {
      NetworkReport report =
          (isFirst ? first : last)
              .report({&target, 1}, values.first(request.dims.size() + request.counts.size()));
      if (std::ranges::find(names, report.name) == names.end()) {
        names.push_back(report.name);
      }
      if (const model::NetworkCost& cost = report.costs.front();
          cost.memory.oversizedLayer.empty()) {
        gaps.push_back(gapIn(cost, sweep.points.size(), isFirst));
      }
      return sweptPoint(std::move(report), request.generates());
    } catch (const Error& error) {
      // A range of devices or stages may hold some into which the network cannot be split.
      const Axis* split =
          error.code() == ErrorCode::BadInput ? request.count(error.field()) : nullptr;
      if (split == nullptr || split->size() == 1) {
        throw;
      }
      firstBadSplit = firstBadSplit.empty() ? error.text(request.options.speller) : firstBadSplit;
      return Point{};
    }
  };
  grid.walk(costAt, sweep);
  if (names.empty()) {
    throw Error(ErrorCode::BadInput, "no point of the sweep can run: " + firstBadSplit);
  }
  refusePartialPoints(gaps, sweep);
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
