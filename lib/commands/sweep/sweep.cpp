#include "commands/sweep/sweep.hpp"

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "io/query.hpp"
#include "io/target_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace vcost::commands {
namespace {

constexpr std::size_t kMostSweepWarnings = 5;

[[noreturn]] void rejectSweepSize(std::size_t mostPoints) {
  throw Error(ErrorCode::Limit,
              fmt::format("a sweep may have at most {} points; give a step, as in 1:4096:64 or "
                          "1:4096:x2",
                          mostPoints));
}

SweepAxis expandRange(std::string_view name, std::string_view range, std::size_t mostPoints) {
  const auto require = [&](bool holds, std::string_view advice) {
    if (!holds) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("the range {} of {} {}", inQuotes(range), inQuotes(name), advice),
                  name);
    }
  };
  const auto whole = [&](std::string_view text) {
    const std::optional<ValueView> number = io::parseNumber(trimmed(text));
    require(number && number->kind() == ValueView::Kind::Unsigned,
            "must be whole numbers, as in 1:100, 0:100:10 or 1:1024:x2");
    return number.value_or(0).size();
  };
  const std::vector<std::string_view> parts = split(range, ':');
  require(parts.size() <= 3, "must have the form FIRST:LAST or FIRST:LAST:STEP");
  SweepAxis axis{std::string(name), {}, parts.size() == 3 && parts[2].starts_with('x')};
  const std::uint64_t first = whole(parts[0]);
  const std::uint64_t last = whole(parts[1]);
  const std::uint64_t step = parts.size() == 3 ? whole(parts[2].substr(axis.geometric ? 1 : 0)) : 1;
  require(first <= last, "must not end below its start");
  require(axis.geometric ? step > 1 && first > 0 : step > 0, "never advances");
  if (!axis.geometric && (last - first) / step >= mostPoints) {
    rejectSweepSize(mostPoints);
  }
  for (std::uint64_t value = first;; value = axis.geometric ? value * step : value + step) {
    axis.labels.push_back(std::to_string(value));
    if (axis.geometric ? value > last / step : last - value < step) {
      return axis;
    }
  }
}

void rejectMistypedRange(std::string_view name, std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string_view rest = text.substr(digits);
  if (digits != 0 && (rest.starts_with('-') || rest.starts_with(".."))) {
    throw Error(ErrorCode::BadInput,
                fmt::format("the range {} of {} must have the form FIRST:LAST or FIRST:LAST:STEP",
                            inQuotes(text), inQuotes(name)),
                name);
  }
}

/// `commasSeparate` tells "4,6,8", three values, from a list that is one value.
SweepAxis expandList(std::string_view name, std::string_view text, bool commasSeparate) {
  SweepAxis axis{std::string(name), {}};
  for (const std::string_view value :
       commasSeparate && !text.starts_with('[') ? split(text, ',') : std::vector{text}) {
    axis.labels.emplace_back(trimmed(value));
  }
  return axis;
}

std::optional<FieldKind> declaredKind(const VertexType& vertex, std::string_view name) {
  if (const FieldSpecs* specs = vertex.fields()) {
    for (const FieldSpec& spec : *specs) {
      if (spec.name == name) {
        return spec.kind;
      }
    }
  }
  return std::nullopt;
}

void dropConstantAxes(std::vector<SweepAxis>& axes) {
  std::erase_if(axes, [](const SweepAxis& axis) { return axis.labels.size() == 1; });
}

/// Walks a grid whose axes are the target, then its keys, then the fields.
class GridWalker {
public:
  GridWalker(const Registry& registry, const SweepRequest& request)
      : registry_(&registry), request_(&request), target_(request.targets.at(0)) {
    const VertexType vertex = registry.resolve(request.vertex);
    grid_.vertex = vertex.name();
    grid_.module = vertex.module();
    grid_.axes.push_back({"target", {}});
    for (const Target& target : request.targets) {
      grid_.axes.back().labels.push_back(target.name());
    }
    for (const std::string& assignment : request.settings) {
      const auto [key, text] = io::splitAssignment(assignment);
      addAxis(key, text, true);
    }
    // The first field is the one that a plot runs along, so it varies fastest.
    for (std::size_t i = request.fields.size(); i-- != 0;) {
      const auto [name, text] = io::splitAssignment(request.fields[i]);
      const std::optional<FieldKind> kind = declaredKind(vertex, name);
      rejectMistypedRange(name, text);
      const bool isList = kind == FieldKind::List;
      addAxis(name, text, kind && !isList && kind != FieldKind::Extent);
      makesOneRow_.push_back(isList && text.find(':') != std::string_view::npos);
    }
  }

  std::vector<SweepAxis> varyingAxes() && {
    dropConstantAxes(grid_.axes);
    return std::move(grid_.axes);
  }

  Sweep walk() && {
    grid_.points.reserve(points_);
    for (std::size_t point = 0; point != points_; ++point) {
      const std::vector<std::size_t> at = grid_.coordinates(point);
      try {
        grid_.points.push_back(estimateAt(at));
      } catch (const Error& error) {
        throw points_ == 1 ? error : error.within("at " + join(describe(at, false), " "));
      }
    }
    grid_.constants = describe(grid_.coordinates(0), true);
    for (const Field& field : request_->layouts) {
      grid_.constants.push_back(fmt::format("{}.layout={}", field.name(),
                                            join(io::levelsOf(field.view().layouts()), ",")));
    }
    dropConstantAxes(grid_.axes);
    return std::move(grid_);
  }

private:
  /// The size is checked at each, since a few long ranges would fill the memory.
  void addAxis(std::string_view name, std::string_view text, bool commasSeparate) {
    const std::size_t mostPoints = request_->mostPoints;
    grid_.axes.push_back(text.find(':') != std::string_view::npos
                             ? expandRange(name, text, mostPoints)
                             : expandList(name, text, commasSeparate));
    points_ *= grid_.axes.back().labels.size();
    if (points_ > mostPoints) {
      rejectSweepSize(mostPoints);
    }
  }

  [[nodiscard]] std::size_t firstField() const { return 1 + request_->settings.size(); }

  [[nodiscard]] std::vector<std::string> describe(const std::vector<std::size_t>& at,
                                                  bool constants) const {
    std::vector<std::string> assignments;
    for (std::size_t i = 0; i != at.size(); ++i) {
      if ((grid_.axes[i].labels.size() == 1) == constants) {
        assignments.push_back(grid_.axes[i].name + '=' + grid_.axes[i].labels[at[i]]);
      }
    }
    return assignments;
  }

  void chooseTarget(std::vector<std::size_t> at) {
    at.resize(firstField());
    if (at == targetAt_) {
      return;
    }
    Settings changes;
    for (std::size_t i = 1; i != at.size(); ++i) {
      changes.push_back(io::parseSetting(grid_.axes[i].name + '=' + grid_.axes[i].labels[at[i]]));
    }
    target_ = request_->targets[at[0]].with(changes);
    targetAt_ = std::move(at);
  }

  SweepPoint estimateAt(const std::vector<std::size_t>& at) {
    chooseTarget(at);
    io::Query query{request_->vertex, &target_, {}};
    for (std::size_t i = firstField(); i != at.size(); ++i) {
      const SweepAxis& axis = grid_.axes[i];
      const std::optional<ValueView> number = io::parseNumber(axis.labels[at[i]]);
      const Value value = number ? Value(*number) : io::parseValue(axis.name, axis.labels[at[i]]);
      query.fields.emplace_back(
          axis.name, makesOneRow_[i - firstField()] ? Value{value.view().size()} : value);
    }
    for (const Field& layouts : request_->layouts) {
      io::setLayouts(query.fields, layouts.name(), layouts.view().layouts());
    }
    const io::Answer found = answer(*registry_, query, request_->strict);
    for (const std::string& warning : found.warnings) {
      if (grid_.warnings.size() != kMostSweepWarnings &&
          std::find(grid_.warnings.begin(), grid_.warnings.end(), warning) ==
              grid_.warnings.end()) {
        grid_.warnings.push_back(warning);
      }
    }
    return {found.result, found.result.seconds(target_), io::flopsPerCycle(found.result, target_)};
  }

  const Registry* registry_;
  const SweepRequest* request_;
  Sweep grid_;
  std::size_t points_ = request_->targets.size();
  std::vector<bool> makesOneRow_;
  Target target_;
  std::vector<std::size_t> targetAt_;
};

} // namespace

std::vector<std::size_t> Sweep::coordinates(std::size_t point) const {
  std::vector<std::size_t> at(axes.size());
  for (std::size_t i = axes.size(); i-- != 0; point /= axes[i].labels.size()) {
    at[i] = point % axes[i].labels.size();
  }
  return at;
}

std::vector<SweepAxis> sweepAxes(const Registry& registry, const SweepRequest& request) {
  return GridWalker(registry, request).varyingAxes();
}

Sweep runSweep(const Registry& registry, const SweepRequest& request) {
  return GridWalker(registry, request).walk();
}

} // namespace vcost::commands
