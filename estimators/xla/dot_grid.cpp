#include "xla/dot_grid.hpp"

#include "xla/dot_regression.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace vcost::xla {
namespace {

/// Scattered samples would span an enormous grid, so it is held to the larger of these.
constexpr std::size_t kNodesInAnyGrid = 10'000;
constexpr std::size_t kNodesPerSample = 4;

/// Drops the inner extent whose neighbours are nearest in ratio.
void dropMostCrowded(std::vector<double>& axis) {
  const auto gapWithout = [](auto extent) { return extent[1] / extent[-1]; };
  auto crowded = axis.begin() + 1;
  for (auto extent = crowded; extent + 1 != axis.end(); ++extent) {
    crowded = gapWithout(extent) < gapWithout(crowded) ? extent : crowded;
  }
  axis.erase(crowded);
}

/// Drops every other inner extent of an axis that is too long to thin one by one.
void thin(std::vector<double>& axis) {
  constexpr std::size_t kLongestToSearch = 512;
  if (axis.size() <= kLongestToSearch) {
    dropMostCrowded(axis);
    return;
  }
  std::vector<double> kept;
  for (std::size_t i = 0; i + 1 < axis.size(); i += 2) {
    kept.push_back(axis[i]);
  }
  kept.push_back(axis.back());
  axis = std::move(kept);
}

} // namespace

DotGrid::DotGrid(std::span<const DotSample> samples, const Roofline& peak) : roofline_(peak) {
  chooseAxes(samples);
  seconds_.resize(nodeCount());
  Mask isMeasured(seconds_.size());
  for (const DotSample& sample : samples) {
    if (const std::optional<std::size_t> node = nodeOf(sample.shape)) {
      seconds_[*node] = sample.seconds;
      isMeasured[*node] = true;
    }
  }
  const DotRegression regression(samples, peak);
  for (std::size_t node = 0; node != seconds_.size(); ++node) {
    if (!isMeasured[node]) {
      seconds_[node] = regression.seconds(shapeAt(node));
    }
  }
  makeRising(isMeasured);

  // The largest matmul of the grid is the best guide to the rate of larger ones.
  roofline_ = regression.roofline();
  roofline_.flopsPerSecond *= roofline_.seconds(shapeAt(seconds_.size() - 1)) / seconds_.back();
}

double DotGrid::seconds(const DotShape& shape) const {
  DotShape inside{};
  std::array<double, kAxes> fractions{};
  std::size_t lowest = 0;
  for (std::size_t axis = 0; axis != kAxes; ++axis) {
    const std::vector<double>& extents = axes_[axis];
    inside[axis] = std::min(shape[axis], extents.back());
    const auto below = std::upper_bound(extents.begin(), extents.end(), inside[axis]) - 1;
    lowest += static_cast<std::size_t>(below - extents.begin()) * strides_[axis];
    fractions[axis] = *below == inside[axis] ? 0 : (inside[axis] - *below) / (below[1] - *below);
  }
  double sum = 0;
  for (unsigned corner = 0; corner != 1U << kAxes; ++corner) {
    double weight = 1;
    std::size_t node = lowest;
    for (std::size_t axis = 0; axis != kAxes; ++axis) {
      const bool isUpper = (corner >> axis & 1U) != 0;
      weight *= isUpper ? fractions[axis] : 1 - fractions[axis];
      node += isUpper ? strides_[axis] : 0;
    }
    // A corner of no weight may lie outside the grid.
    sum += weight == 0 ? 0 : weight * seconds_[node];
  }
  return sum + (roofline_.workSeconds(shape) - roofline_.workSeconds(inside));
}

void DotGrid::chooseAxes(std::span<const DotSample> samples) {
  for (std::size_t axis = 0; axis != kAxes; ++axis) {
    std::vector<double>& extents = axes_[axis];
    extents.push_back(1);
    for (const DotSample& sample : samples) {
      extents.push_back(sample.shape[axis]);
    }
    std::sort(extents.begin(), extents.end());
    extents.erase(std::unique(extents.begin(), extents.end()), extents.end());
  }
  const std::size_t mostNodes = std::max(kNodesInAnyGrid, kNodesPerSample * samples.size());
  while (nodeCount() > mostNodes) {
    thin(*std::max_element(axes_.begin(), axes_.end(),
                           [](const auto& a, const auto& b) { return a.size() < b.size(); }));
  }
  std::size_t stride = 1;
  for (std::size_t axis = 0; axis != kAxes; ++axis) {
    strides_[axis] = stride;
    stride *= axes_[axis].size();
  }
}

std::size_t DotGrid::nodeCount() const {
  // It saturates, since the axes may not have been thinned yet.
  constexpr std::size_t kMost = std::numeric_limits<std::uint32_t>::max();
  std::size_t count = 1;
  for (const std::vector<double>& extents : axes_) {
    count = std::min(count * extents.size(), kMost);
  }
  return count;
}

DotShape DotGrid::shapeAt(std::size_t node) const {
  DotShape shape{};
  for (std::size_t axis = 0; axis != kAxes; ++axis) {
    shape[axis] = axes_[axis][node / strides_[axis] % axes_[axis].size()];
  }
  return shape;
}

std::optional<std::size_t> DotGrid::nodeOf(const DotShape& shape) const {
  std::size_t node = 0;
  for (std::size_t axis = 0; axis != kAxes; ++axis) {
    const std::vector<double>& extents = axes_[axis];
    const auto found = std::lower_bound(extents.begin(), extents.end(), shape[axis]);
    if (found == extents.end() || *found != shape[axis]) {
      return std::nullopt;
    }
    node += static_cast<std::size_t>(found - extents.begin()) * strides_[axis];
  }
  return node;
}

DotGrid::Nodes DotGrid::raisedFromBelow(Nodes values, const Mask& isFixed) const {
  for (std::size_t node = 0; node != values.size(); ++node) {
    for (std::size_t axis = 0; axis != kAxes && !isFixed[node]; ++axis) {
      if (node / strides_[axis] % axes_[axis].size() != 0) {
        values[node] = std::max(values[node], values[node - strides_[axis]]);
      }
    }
  }
  return values;
}

DotGrid::Nodes DotGrid::loweredFromAbove(Nodes values, const Mask& isFixed) const {
  // Reversing the nodes turns every axis round.
  const auto mirrored = [](Nodes nodes) {
    std::reverse(nodes.begin(), nodes.end());
    std::transform(nodes.begin(), nodes.end(), nodes.begin(), [](double value) { return -value; });
    return nodes;
  };
  return mirrored(
      raisedFromBelow(mirrored(std::move(values)), Mask(isFixed.rbegin(), isFixed.rend())));
}

/// Moves the filled nodes so that time rises with every extent. A node between measurements that
/// themselves fall is left alone: no order can hold there, and forcing one would spread an outlier.
void DotGrid::makeRising(const Mask& isMeasured) {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  const auto timesOf = [&](const Mask& isChosen, double otherwise) {
    Nodes times = seconds_;
    for (std::size_t node = 0; node != times.size(); ++node) {
      times[node] = isChosen[node] ? times[node] : otherwise;
    }
    return times;
  };
  const Nodes ceilings = loweredFromAbove(timesOf(isMeasured, kEndless), isMeasured);
  const Nodes slowestBelow = raisedFromBelow(timesOf(isMeasured, 0), isMeasured);
  // A measurement sets no floor if that of a larger matmul is quicker.
  const Nodes quickestAbove = loweredFromAbove(timesOf(isMeasured, kEndless), Mask(nodeCount()));
  Mask isFloor(nodeCount());
  Mask isFree(nodeCount());
  for (std::size_t node = 0; node != seconds_.size(); ++node) {
    isFloor[node] = isMeasured[node] && seconds_[node] == quickestAbove[node];
    isFree[node] = !isMeasured[node] && slowestBelow[node] <= ceilings[node];
  }
  const Nodes floors = raisedFromBelow(timesOf(isFloor, 0), isMeasured);
  for (std::size_t node = 0; node != seconds_.size(); ++node) {
    if (isFree[node]) {
      seconds_[node] = std::clamp(seconds_[node], floors[node], ceilings[node]);
    }
  }
  // Only lowering, so that the guesses below the smallest sample never move those among samples.
  const Nodes lowered = loweredFromAbove(timesOf(isFree, kEndless), isMeasured);
  for (std::size_t node = 0; node != seconds_.size(); ++node) {
    seconds_[node] = isFree[node] ? lowered[node] : seconds_[node];
  }
}

} // namespace vcost::xla
