#include "calibration/fit/ambiguity.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vcost::calibration {
namespace {

constexpr std::size_t kMostProbedRows = 500;
/// Two formulas disagree if they differ by this share, plus a few times the noise.
constexpr double kNotableGap = 0.1;
constexpr double kNoisesInGap = 3;

/// Values between two measured ones: some in the middle, and for a count also both ends, where
/// steps stray most.
Column valuesBetween(double low, double high) {
  const bool isCount = low == std::floor(low) && high == std::floor(high);
  if (isCount && high - low == 1) {
    return {};
  }
  Column values = isCount ? Column{low + 1, high - 1} : Column();
  for (const double share : {0.25, 0.5, 0.75}) {
    const double value = low > 0 ? low * std::pow(high / low, share) : std::lerp(low, high, share);
    values.push_back(isCount ? std::round(value) : value);
  }
  return values;
}

/// Measured points, each with one quantity moved towards its next measured value.
std::vector<Point> probesOf(const Dataset& data, const std::set<std::size_t>& quantities) {
  std::vector<Point> probes;
  for (const std::size_t quantity : quantities) {
    const Column levels = data.levelsOf(quantity);
    for (std::size_t row = 0; row != std::min(data.rows.size(), kMostProbedRows); ++row) {
      const Point& point = data.rows[row].point;
      const auto next = std::upper_bound(levels.begin(), levels.end(), point[quantity]);
      for (const double value :
           next == levels.end() ? Column() : valuesBetween(point[quantity], *next)) {
        probes.emplace_back(point)[quantity] = value;
      }
    }
  }
  return probes;
}

std::string nameOf(const Quantity& quantity) { return printable(quantity.formula.text()); }

std::string placeOf(const Dataset& data, const std::set<std::size_t>& quantities,
                    const Point& point) {
  std::vector<std::string> values;
  values.reserve(quantities.size());
  for (const std::size_t quantity : quantities) {
    values.push_back(fmt::format("{}={}", nameOf(data.quantities[quantity]), point[quantity]));
  }
  return join(values, " ");
}

/// Whether the rows lie on one straight line in the two quantities.
bool moveTogether(const Dataset& data, std::size_t one, std::size_t other) {
  const auto [least, most] = std::minmax_element(
      data.rows.begin(), data.rows.end(),
      [&](const Dataset::Row& a, const Dataset::Row& b) { return a.point[one] < b.point[one]; });
  const Point& from = least->point;
  const Point& to = most->point;
  return std::ranges::all_of(data.rows, [&](const Dataset::Row& row) {
    const double share = (row.point[one] - from[one]) / (to[one] - from[one]);
    return std::abs(std::lerp(from[other], to[other], share) - row.point[other]) <=
           1e-9 * std::abs(to[other] - from[other]);
  });
}

} // namespace

std::optional<std::string> disagreement(const Model& chosen,
                                        const std::vector<Model>& alternatives) {
  const Dataset& data = *chosen.problem->data;
  double widest = kNotableGap + kNoisesInGap * chosen.error;
  std::optional<std::string> warning;
  for (const Model& alternative : alternatives) {
    std::set<std::size_t> quantities = chosen.quantities();
    quantities.merge(alternative.quantities());
    for (const Point& probe : probesOf(data, quantities)) {
      const double ours = chosen.estimateAt(probe);
      const double theirs = alternative.estimateAt(probe);
      const double gap = std::abs(theirs - ours) / std::max(ours, 1.0);
      if (gap > widest && std::abs(theirs - ours) > 1) {
        widest = gap;
        warning = fmt::format("another formula fits as well, but disagrees between the measured "
                              "points: at {}, {} gives {} cycles, not {}; measure there to tell",
                              placeOf(data, quantities, probe),
                              printable(alternative.formula().text()), theirs, ours);
      }
    }
  }
  return warning;
}

std::vector<std::string> inseparableFields(const Model& chosen) {
  const Dataset& data = *chosen.problem->data;
  const auto fieldOf = [&](std::size_t q) {
    const Quantity& quantity = data.quantities[q];
    return quantity.varies && quantity.source == Quantity::Source::Field
               ? quantity.formula.inputs().front().field
               : std::string();
  };
  const std::set<std::size_t> used = chosen.quantities();
  std::vector<std::string> warnings;
  for (const std::size_t one : used) {
    for (std::size_t other = 0; other != data.quantities.size(); ++other) {
      const bool isSaid = other < one && used.contains(other);
      if (!isSaid && !fieldOf(one).empty() && !fieldOf(other).empty() &&
          fieldOf(one) != fieldOf(other) && moveTogether(data, one, other)) {
        warnings.push_back(
            fmt::format("{} and {} always change together, so the formula holds only "
                        "while they do; measure them apart",
                        nameOf(data.quantities[one]), nameOf(data.quantities[other])));
        break;
      }
    }
  }
  return warnings;
}

} // namespace vcost::calibration
