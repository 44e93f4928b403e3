#include "commands/model/sweep_points.hpp"

#include "commands/model/reporter.hpp"
#include "commands/model/summary.hpp"
#include "core/text.hpp"
#include "machines/machine.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace vcost::commands {
namespace {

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

CostedPoint costedPoint(NetworkReport report, bool isOfLanguage, bool isOfFirstFile) {
  const model::NetworkCost& cost = report.costs.front();
  CostedPoint costed{{}, report.name, isOfFirstFile, !cost.memory.oversizedLayer.empty()};
  for (const model::Layer* layer : unmodelledLayers(cost)) {
    if (costed.unmodelled++ == 0 || layer->macs != 0) {
      costed.whyUnmodelled = inQuotes(layer->name) + ": " + layer->plan;
    }
  }
  costed.point = sweptPoint(std::move(report), isOfLanguage);
  return costed;
}

/// Of the axes before `end`, which vary faster than it does.
std::size_t pointsBefore(const Axes& axes, Axes::const_iterator end) {
  return std::transform_reduce(axes.begin(), end, std::size_t{1}, std::multiplies(),
                               std::mem_fn(&Axis::size));
}

/// The job of each point. Those that differ only in `generate` read their prompts in the same
/// passes, so they are costed one after another.
std::vector<std::size_t> jobsOfPoints(const Grid& grid) {
  const auto generate = std::ranges::find(grid.axes, "generate", &Axis::name);
  const std::size_t stride = pointsBefore(grid.axes, generate);
  const std::size_t values = generate == grid.axes.end() ? 1 : generate->size();
  std::vector<std::size_t> jobs(grid.size());
  for (std::size_t point = 0; point != jobs.size(); ++point) {
    const std::size_t within = point % (stride * values);
    jobs[point] = point - within + (within % stride * values) + (within / stride);
  }
  return jobs;
}

std::vector<std::size_t> inverseOf(const std::vector<std::size_t>& order) {
  std::vector<std::size_t> inverse(order.size());
  for (std::size_t index = 0; index != order.size(); ++index) {
    inverse[order[index]] = index;
  }
  return inverse;
}

/// Costs points on one thread, and keeps what it has learnt of the latest target.
class PointCoster {
public:
  /// Threads that share a coster take turns, so only one `usesGiven`.
  PointCoster(model::Coster given, bool usesGiven, const ModelRequest& request, const Grid& grid)
      : request_(&request), grid_(&grid), usesGiven_(usesGiven), coster_(std::move(given)),
        files_{{{Reporter(request, request.subjects.front(), coster_)},
                {Reporter(request, request.subjects.back(), coster_)}}} {}
  PointCoster(const PointCoster&) = delete;
  PointCoster& operator=(const PointCoster&) = delete;
  ~PointCoster() = default;

  CostedPoint at(std::size_t point) {
    const Target& target = targetAt(point);
    const std::vector<io::Json> values = grid_->valuesAtPoint(point);
    const std::vector<Subject>& subjects = request_->subjects;
    const bool isFirst = subjects.size() == 1 || values.back().string() == subjects.front().path;
    File& file = isFirst ? files_.front() : files_.back();
    const auto* language =
        std::get_if<model::LanguageModel>(&(isFirst ? subjects.front() : subjects.back()).contents);
    if (language != nullptr && !file.series) {
      file.series = std::make_unique<model::RequestSeries>(*language, coster_.registry(), target);
    }
    const std::span own = std::span(values).first(request_->dims.size() + request_->counts.size());
    return costedPoint(file.reporter.report({&target, 1}, own, file.series.get()),
                       request_->generates(), isFirst);
  }

private:
  struct File {
    Reporter reporter;
    std::unique_ptr<model::RequestSeries> series{};
  };

  const Target& targetAt(std::size_t point) {
    const std::size_t number = point / pointsBefore(grid_->axes, grid_->axes.end());
    if (target_ && target_->first == number) {
      return target_->second;
    }
    const Target target = grid_->targetAt(point);
    std::ranges::for_each(files_, [](File& file) { file.series.reset(); });
    if (!usesGiven_ && !target_) {
      coster_ = model::Coster(coster_.registry(), target);
    }
    return target_.emplace(number, target).second;
  }

  const ModelRequest* request_;
  const Grid* grid_;
  bool usesGiven_;
  model::Coster coster_;
  std::optional<std::pair<std::size_t, Target>> target_;
  std::array<File, 2> files_;
};

} // namespace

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

SweepPoints::SweepPoints(const model::Coster& coster, const ModelRequest& request, const Grid& grid)
    : request_(&request), jobs_(jobsOfPoints(grid)), points_(inverseOf(jobs_)),
      costed_(jobs_.size()),
      // A planner has threads of its own, and its plans serve many points.
      pool_(jobs_.size(),
            std::ranges::any_of(grid.targets, model::hasPlanner) ? 1 : request.options.threads,
            [&, isFirst = true]() mutable -> model::JobPool::Job {
              const auto own = std::make_shared<PointCoster>(coster, std::exchange(isFirst, false),
                                                             request, grid);
              return [this, own](std::size_t job) { costed_[job] = own->at(points_[job]); };
            }) {}

CostedPoint SweepPoints::take(std::size_t point) {
  pool_.await(jobs_[point], request_->progress);
  return std::move(costed_[jobs_[point]]);
}

} // namespace vcost::commands
