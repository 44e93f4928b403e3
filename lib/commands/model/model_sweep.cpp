#include "commands/model/model_sweep.hpp"

#include "commands/model/summary.hpp"
#include "commands/model/sweep_points.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

namespace vcost::commands {
namespace {

/// The nodes that have no cost at a point.
struct Gap {
  std::size_t point;
  bool isOfFirstFile;
  std::size_t nodes = 0;
  std::string why{};
};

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
  grid.progress = nullptr; // The points report it as they are costed.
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
  SweepPoints points(coster, request, grid);
  std::vector<std::string> names;
  std::string firstBadSplit;
  std::vector<Gap> gaps;
  const auto costAt = [&](const Target& /*target*/, std::span<const io::Json> /*values*/) {
    try {
      CostedPoint costed = points.take(sweep.points.size());
      if (std::ranges::find(names, costed.network) == names.end()) {
        names.push_back(std::move(costed.network));
      }
      if (!costed.isOversized) {
        gaps.push_back({sweep.points.size(), costed.isOfFirstFile, costed.unmodelled,
                        std::move(costed.whyUnmodelled)});
      }
      return std::move(costed.point);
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
