#include "xla/dot_table.hpp"

#include "xla/device_keys.hpp"
#include "xla/dot_regression.hpp"

#include <algorithm>
#include <limits>
#include <mutex>

namespace vcost::xla {
namespace {

DotShape shapeOf(const DotRow& row) {
  return {Count(row.b).real(), Count(row.m).real(), Count(row.n).real(), Count(row.k).real()};
}

/// If a row has both cycles and a rate, its cycles count, as in XLA.
double secondsOf(const DotRow& row, double clockHz) {
  const auto [b, m, n, k] = shapeOf(row);
  return row.cycles != 0 ? Count(row.cycles).real() / clockHz
                         : 2 * b * m * n * k / row.flopsPerSecond;
}

/// Width matters most, then whether both are floating.
double typeDistance(ElementType one, ElementType other) {
  if (one == other) {
    return 0;
  }
  const double ratio = bitsOf(one).real() / bitsOf(other).real();
  return std::max(ratio, 1 / ratio) - (isFloating(one) == isFloating(other) ? 0.95 : 0.75);
}

/// The inputs set the rate of the arithmetic; the output only adds bytes.
double typeDistance(const DotTypes& one, const DotTypes& other) {
  return typeDistance(one.lhs, other.lhs) + typeDistance(one.rhs, other.rhs) +
         typeDistance(one.out, other.out) / 16;
}

} // namespace

void DotSeries::add(const DotRow& row) { rows_[shapeOf(row)] = &row; }

std::optional<double> DotSeries::measuredSeconds(const DotShape& shape, double clockHz) const {
  const auto found = rows_.find(shape);
  return found == rows_.end() ? std::nullopt : std::optional(secondsOf(*found->second, clockHz));
}

const DotGrid& DotSeries::grid(const Target& target, const DotTypes& wanted) const {
  const Roofline own = peakRoofline(target, types_);
  const FitKey key{own, wanted == types_ ? own : peakRoofline(target, wanted), target.clockHz()};
  {
    const std::shared_lock reading(gridsMutex_);
    if (const auto found = grids_.find(key); found != grids_.end()) {
      return found->second;
    }
  }
  const std::scoped_lock writing(gridsMutex_);
  const auto found = grids_.find(key); // Another thread may have fitted it meanwhile.
  return found != grids_.end() ? found->second : grids_.emplace(key, fit(key)).first->second;
}

DotGrid DotSeries::fit(const FitKey& key) const {
  const auto& [own, wanted, clockHz] = key;
  std::vector<DotSample> samples;
  samples.reserve(rows_.size());
  for (const auto& [shape, row] : rows_) {
    samples.push_back({.shape = shape, .seconds = secondsOf(*row, clockHz)});
  }
  if (wanted.types != types_) {
    // Only the part of a row's time that the roofline puts down to work is scaled.
    const Roofline fitted = DotRegression(samples, own).roofline();
    Roofline scaled = fitted;
    scaled.types = wanted.types;
    scaled.flopsPerSecond *= wanted.flopsPerSecond / own.flopsPerSecond;
    for (auto& [shape, seconds] : samples) {
      seconds *= scaled.seconds(shape) / fitted.seconds(shape);
    }
  }
  return {samples, wanted};
}

DotTable::DotTable(std::span<const DotRow> rows) {
  for (const DotRow& row : rows) {
    const std::optional<ElementType> lhs = parseElementType(row.lhs);
    const std::optional<ElementType> rhs = parseElementType(row.rhs);
    const std::optional<ElementType> out = parseElementType(row.out);
    // No query can name any other row.
    if (lhs && rhs && out && std::min({row.b, row.m, row.n, row.k}) != 0) {
      const DotTypes types{.lhs = *lhs, .rhs = *rhs, .out = *out};
      devices_[row.device].try_emplace(types, types).first->second.add(row);
    }
  }
}

DotTable::Match DotTable::nearest(const Target& target, const DotTypes& types) const {
  const auto& keys = target.view<DeviceKeys>();
  Match best;
  double leastDistance = std::numeric_limits<double>::infinity();
  for (const std::string_view key : keys) {
    const auto device = devices_.find(key);
    if (device == devices_.end()) {
      continue;
    }
    const auto matchOf = [&](const DotSeries& series) {
      return Match{.device = device->first, .series = &series, .isOtherCard = keys.isBorrowed(key)};
    };
    if (const auto same = device->second.find(types); same != device->second.end()) {
      return matchOf(same->second);
    }
    for (const auto& [held, series] : device->second) {
      if (const double distance = typeDistance(types, held); distance < leastDistance) {
        leastDistance = distance;
        best = matchOf(series);
      }
    }
  }
  return best;
}

std::vector<std::string> DotTable::devices() const {
  std::vector<std::string> names;
  names.reserve(devices_.size());
  for (const auto& device : devices_) {
    names.push_back(device.first);
  }
  return names;
}

} // namespace vcost::xla
