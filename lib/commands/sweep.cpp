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

/// A number makes one row of that size, if the field is a list.
Fields fieldsAt(const VertexType& vertex, const SweepRequest& request,
                std::span<const io::Json> values) {
  Fields fields;
  fields.reserve(values.size());
  for (const io::Json given : values) {
    const Value value = io::readValue(given.key(), given);
    const bool makesRow = value.view().kind() == ValueView::Kind::Unsigned &&
                          declaredKind(vertex, given.key()) == FieldKind::List;
    fields.emplace_back(given.key(), makesRow ? Value{value.view().size()} : value);
  }
  for (const Field& layouts : request.layouts) {
    io::setLayouts(fields, layouts.name(), layouts.view().layouts());
  }
  return fields;
}

/// Whether the time at each point is that at the start of `axis`.
bool isFlatAlong(const Sweep& sweep, std::size_t axis) {
  constexpr std::size_t kCycles = 0;
  constexpr std::size_t kSeconds = 2;
  constexpr Duration kRefused{0, -1};
  std::size_t stride = 1;
  for (std::size_t later = axis + 1; later != sweep.axes.size(); ++later) {
    stride *= sweep.axes[later].size();
  }
  const auto durationAt = [&](std::size_t point) {
    const auto& cells = sweep.points[point].cells;
    return cells.empty() ? kRefused
                         : Duration{std::get<std::uint64_t>(cells[kCycles]),
                                    std::get<double>(cells[kSeconds])};
  };
  for (std::size_t point = 0; point != sweep.points.size(); ++point) {
    const std::size_t first = point - point / stride % sweep.axes[axis].size() * stride;
    if (!isSameTime(sweep.axes[axis].name(), durationAt(first), durationAt(point))) {
      return false;
    }
  }
  return true;
}

/// The axes of a sweep are its targets, then their keys, then the fields.
void warnOfIdleAxes(Sweep& sweep, const Grid& grid) {
  std::size_t axis = grid.targets.size() == 1 ? 0 : 1;
  for (const Axis& key : grid.settings) {
    if (key.size() != 1 && isFlatAlong(sweep, axis++)) {
      sweep.warnings.push_back(idleKeyWarning(key.name()));
    }
  }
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

/// The points that the machine cannot run. They are answers, so even all of them fail no sweep.
struct Misfits {
  std::optional<Answer> unlessMisfit(const auto& ask) {
    try {
      return ask();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::DoesNotFit) {
        throw;
      }
      firstReason = count == 0 ? error.what() : firstReason;
      return std::nullopt;
    }
  }

  std::size_t count = 0;
  std::string firstReason;
};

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
  Fidelity worst = Fidelity::Measured;
  bool isFirst = true;
  SweepColumns columns(vertex, request.grid);
  Misfits misfits;
  const auto answerAt = [&](const Target& target,
                            std::span<const io::Json> values) -> std::optional<Answer> {
    if (columns.areUsable() && sweep.points.size() % columns.size() == 0) {
      columns.start(target, fieldsAt(vertex, request, values));
    }
    // A doubtful point is asked again by name for its warnings, and the first misfit for its
    // reason.
    const std::optional<Result> result = columns.next();
    const bool isMarked = result && result->cycles == kInfeasible;
    if (isMarked && misfits.count != 0) {
      return std::nullopt;
    }
    if (result && !isMarked && !result->doubtful) {
      return Answer{vertex, *result, {}};
    }
    return misfits.unlessMisfit(
        [&] { return answer(vertex, fieldsAt(vertex, request, values), target, request.strict); });
  };
  const auto estimate = [&](const Target& target, std::span<const io::Json> values) {
    std::optional<Answer> found = answerAt(target, values);
    if (!found) {
      ++misfits.count;
      return Point{.cells = {}, .refusal = std::string(spelling(ErrorCode::DoesNotFit))};
    }
    const Result& result = found->result;
    worst = std::max(worst, result.fidelity);
    if (std::exchange(isFirst, false) && result.runsOn == RunsOn::Worker) {
      sweep.figures.front().heading = "worker cycles";
    }
    return Point{{result.cycles, result.flops, result.seconds(target),
                  io::flopsPerCycle(result, target), std::string(spelling(result.runsOn)),
                  std::string(spelling(result.fidelity))},
                 std::move(found->warnings),
                 result.fidelity != Fidelity::Placeholder};
  };
  request.grid.walk(estimate, sweep);
  if (misfits.count != 0) {
    sweep.warnings.push_back(fmt::format("{} of {} points do not fit and have no figures; {}",
                                         misfits.count, sweep.points.size(), misfits.firstReason));
  }
  plotPlaceholdersIfAlone(sweep);
  warnOfIdleAxes(sweep, request.grid);
  sweep.remark = fmt::format("fidelity {}", spelling(worst));
  return sweep;
}

} // namespace vcost::commands
