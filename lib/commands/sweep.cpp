#include "commands/sweep.hpp"

#include "commands/sweep_columns.hpp"
#include "core/idle_keys.hpp"
#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "io/query.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace vcost::commands {
namespace {

/// A larger sweep is worked out twice. The first pass finds the errors, the warnings and the
/// columns of the output, so nothing is printed of a sweep that fails.
constexpr std::size_t kMostPointsKept = 4096;

/// The positions of the figures that `outlineSweep` lists.
constexpr std::size_t kCyclesAt = 0;
constexpr std::size_t kFlopsAt = 1;
constexpr std::size_t kSecondsAt = 2;
constexpr std::size_t kRateAt = 3;
constexpr std::size_t kRunsOnAt = 4;
constexpr std::size_t kFidelityAt = 5;

/// Estimates the points of a sweep of a vertex, in their order.
class VertexPoints {
public:
  /// Without `explains`, the points have the same figures, but may lack their warnings.
  VertexPoints(VertexType vertex, const SweepRequest& request, bool explains)
      : vertex_(std::move(vertex)), request_(&request), explains_(explains),
        columns_(vertex_, request.grid.axes) {
    for (const Axis& axis : request.grid.axes) {
      takesList_.push_back(declaredKind(vertex_, axis.name()) == FieldKind::List);
    }
  }

  void stream(const PointSink& sink, std::vector<std::string>& warnings) {
    request_->grid.stream([this](const Target& target, std::span<const std::size_t> at,
                                 Point& point) { fill(target, at, point); },
                          sink, warnings);
  }

  /// Adds what is known once all have been streamed.
  void summarise(Sweep& sweep) const {
    if (misfits_ != 0) {
      sweep.warnings.push_back(fmt::format("{} of {} points do not fit and have no figures; {}",
                                           misfits_, request_->grid.size(), firstMisfit_));
    }
    if (firstUnit_ == RunsOn::Worker) {
      sweep.figures[kCyclesAt].heading = "worker cycles";
    }
    sweep.remark = fmt::format("fidelity {}", spelling(worst_));
  }

private:
  void fill(const Target& target, std::span<const std::size_t> at, Point& point) {
    const std::optional<Result> result = resultAt(target, at, point.warnings);
    if (!result) {
      ++misfits_;
      point = {.cells = {}, .refusal = std::string(spelling(ErrorCode::DoesNotFit))};
      return;
    }
    worst_ = std::max(worst_, result->fidelity);
    firstUnit_ = firstUnit_.value_or(result->runsOn);
    point.cells.resize(kFidelityAt + 1);
    point.cells[kCyclesAt] = result->cycles;
    point.cells[kFlopsAt] = result->flops;
    point.cells[kSecondsAt] = result->seconds(target);
    point.cells[kRateAt] = io::flopsPerCycle(*result, target);
    setText(point.cells[kRunsOnAt], spelling(result->runsOn));
    setText(point.cells[kFidelityAt], spelling(result->fidelity));
    point.plotted = result->fidelity != Fidelity::Placeholder;
    point.refusal.clear();
  }

  /// Nothing for a point that the machine cannot run. That is an answer, so it fails no sweep.
  std::optional<Result> resultAt(const Target& target, std::span<const std::size_t> at,
                                 std::vector<std::string>& warnings) {
    if (columns_.awaitsStart()) {
      columns_.start(target, [&] { return fieldsAt(at); });
    }
    // A column gives no reasons, so a doubtful point and the first misfit are asked by name too.
    const std::optional<Result> result = columns_.next();
    const bool isMarked = result && result->cycles == kInfeasible;
    if (isMarked && misfits_ != 0) {
      return std::nullopt;
    }
    if (result && !isMarked && (!request_->strict || result->fidelity != Fidelity::Placeholder)) {
      if (result->doubtful && explains_) {
        warnings = warningsOf(vertex_, fieldsAt(at), target);
      }
      return result;
    }
    try {
      Answer found = answer(vertex_, fieldsAt(at), target, request_->strict);
      warnings = std::move(found.warnings);
      return found.result;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::DoesNotFit) {
        throw;
      }
      firstMisfit_ = misfits_ == 0 ? error.what() : firstMisfit_;
      return std::nullopt;
    }
  }

  /// A number makes one row of that size, if the field is a list.
  const Fields& fieldsAt(std::span<const std::size_t> at) {
    fields_.clear();
    for (std::size_t i = 0; i != at.size(); ++i) {
      const Axis& axis = request_->grid.axes[i];
      const std::size_t index = at[at.size() - 1 - i];
      const std::optional<std::uint64_t> number = axis.wholeNumber(index);
      if (!number) {
        fields_.emplace_back(axis.name(), io::readValue(axis.name(), axis.value(index)));
      } else {
        fields_.emplace_back(axis.name(), takesList_[i] ? Value{*number} : Value(*number));
      }
    }
    for (const Field& layouts : request_->layouts) {
      io::setLayouts(fields_, layouts.name(), layouts.view().layouts());
    }
    return fields_;
  }

  /// Most points have the text of the one before.
  static void setText(Cell& cell, std::string_view text) {
    if (const auto* held = std::get_if<std::string>(&cell); held == nullptr || *held != text) {
      cell = std::string(text);
    }
  }

  VertexType vertex_;
  const SweepRequest* request_;
  bool explains_;
  SweepColumns columns_;
  std::vector<bool> takesList_;
  Fields fields_;

  Fidelity worst_ = Fidelity::Measured;
  std::optional<RunsOn> firstUnit_;
  std::size_t misfits_ = 0;
  std::string firstMisfit_;
};

/// Watches whether the time at each point is that at the first value of a target key.
class IdleKeyWatch {
public:
  /// `stride` is the number of points from one of its values to the next.
  IdleKeyWatch(Axis key, std::size_t stride) : key_(std::move(key)), stride_(stride) {}

  void see(const Point& point) {
    constexpr Duration kRefused{0, -1};
    if (!isIdle_) {
      return;
    }
    const Duration duration = point.cells.empty()
                                  ? kRefused
                                  : Duration{std::get<std::uint64_t>(point.cells[kCyclesAt]),
                                             std::get<double>(point.cells[kSecondsAt])};
    if (seen_ < stride_) {
      atFirst_.reserve(stride_);
      atFirst_.push_back(duration);
    } else {
      isIdle_ = isSameTime(key_.name(), atFirst_[seen_ % stride_], duration);
    }
    if (++seen_ == stride_ * key_.size()) {
      seen_ = 0;
      atFirst_.clear();
    }
  }

  void warn(std::vector<std::string>& warnings) const {
    if (isIdle_) {
      warnings.push_back(idleKeyWarning(key_.name()));
    }
  }

private:
  Axis key_;
  std::size_t stride_;
  std::size_t seen_ = 0;
  std::vector<Duration> atFirst_;
  bool isIdle_ = true;
};

std::vector<IdleKeyWatch> watchesOf(const Grid& grid) {
  std::vector<IdleKeyWatch> watches;
  std::size_t stride = grid.size() / grid.targets.size();
  for (const Axis& key : grid.settings) {
    stride /= key.size();
    if (key.size() != 1) {
      watches.emplace_back(key, stride);
    }
  }
  return watches;
}

/// A placeholder among real figures would look like the best of them, so it starts as not plotted.
void plotPlaceholdersIfAlone(Sweep& sweep) {
  const auto isReal = [](const Point& point) { return point.plotted && !point.cells.empty(); };
  if (std::ranges::none_of(sweep.points, isReal)) {
    for (Point& point : sweep.points) {
      point.plotted = true;
    }
  }
}

} // namespace

std::optional<FieldKind> declaredKind(const VertexType& vertex, std::string_view field) {
  if (const FieldSpecs* specs = vertex.fields()) {
    for (const FieldSpec& spec : *specs) {
      if (spec.name == field) {
        return spec.kind;
      }
    }
  }
  return std::nullopt;
}

Sweep outlineSweep(const Registry& registry, const SweepRequest& request) {
  using Style = Figure::Style;
  const VertexType vertex = registry.resolve(request.vertex);
  Sweep sweep = request.grid.outline({{"cycles", "cycles"},
                                      {"flops", "flops"},
                                      {"seconds", "time", Style::Seconds},
                                      {"flopsPerCycle", "flops/cycle", Style::Rate, false},
                                      {"runsOn", "", Style::Text},
                                      {"fidelity", "fidelity", Style::Text}});
  sweep.subject = {{"vertex", vertex.name()}, {"module", vertex.module()}};
  for (const Field& field : request.layouts) {
    sweep.constants.emplace_back(field.name() + ".layout",
                                 join(io::levelsOf(field.view().layouts()), ","));
  }
  return sweep;
}

Sweep runSweep(const Registry& registry, const SweepRequest& request) {
  const VertexType vertex = registry.resolve(request.vertex);
  Sweep sweep = outlineSweep(registry, request);
  const bool keeps = request.needsAllPoints || request.grid.size() <= kMostPointsKept;
  std::vector<IdleKeyWatch> watches = watchesOf(request.grid);
  bool hasRefusals = false;
  VertexPoints points(vertex, request, true);
  const auto take = [&](Point& point) {
    for (IdleKeyWatch& watch : watches) {
      watch.see(point);
    }
    hasRefusals = hasRefusals || !point.refusal.empty();
    if (keeps) {
      sweep.points.push_back(std::exchange(point, {}));
    }
  };
  sweep.points.reserve(keeps ? request.grid.size() : 0);
  points.stream(take, sweep.warnings);
  points.summarise(sweep);
  plotPlaceholdersIfAlone(sweep);
  for (const IdleKeyWatch& watch : watches) {
    watch.warn(sweep.warnings);
  }
  if (!keeps) {
    const auto again = [vertex, request](const PointSink& sink) {
      std::vector<std::string> known;
      VertexPoints(vertex, request, false).stream(sink, known);
    };
    sweep.replay = {again, hasRefusals};
  }
  return sweep;
}

} // namespace vcost::commands
