#include "commands/sweep.hpp"

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "io/query.hpp"

#include <fmt/core.h>

#include <algorithm>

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
  const auto estimate = [&](const Target& target, std::span<const io::Json> values) {
    const Answer found = answer(vertex, fieldsAt(vertex, request, values), target, request.strict);
    const Result& result = found.result;
    worst = std::max(worst, result.fidelity);
    if (sweep.points.empty() && result.runsOn == RunsOn::Worker) {
      sweep.figures.front().heading = "worker cycles";
    }
    return Point{{result.cycles, result.flops, result.seconds(target),
                  io::flopsPerCycle(result, target), std::string(spelling(result.runsOn)),
                  std::string(spelling(result.fidelity))},
                 found.warnings};
  };
  request.grid.walk(estimate, sweep);
  sweep.remark = fmt::format("fidelity {}", spelling(worst));
  return sweep;
}

} // namespace vcost::commands
