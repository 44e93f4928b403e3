// Operators that pick, pad or resample elements.

#include "frontends/onnx/shapes/folding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace vcost::model::shapes {
namespace {

std::vector<std::size_t> axesOrFirst(const Dims& axes, std::size_t count, std::size_t rank) {
  return axesIn(axes.empty() ? firstAxes(count) : axes, rank);
}

void slice(const Operands& op) {
  require((op.has(1) && op.has(2)) || (op.has("starts") && op.has("ends")),
          "the starts or ends are missing");
  const Dims from = op.shape(0);
  const Dims starts = op.list("starts", 1);
  const Dims ends = op.list("ends", 2);
  const auto axes = axesOrFirst(op.list("axes", 3), starts.size(), from.size());
  const Dims steps = op.has(4) ? op.integers(4) : Dims(starts.size(), 1);
  require(starts.size() == axes.size() && ends.size() == axes.size() && steps.size() == axes.size(),
          "the starts, ends, axes and steps must be equally many");
  Dims shape = from;
  Dims firsts(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t extent = from[axes[i]];
    const std::int64_t step = std::max(steps[i], -std::numeric_limits<std::int64_t>::max());
    require(step != 0, "a step must not be 0");
    const auto clamped = [&](std::int64_t index, std::int64_t least) {
      return std::min(std::max(index < 0 ? index + extent : index, least),
                      step > 0 ? extent : extent - 1);
    };
    firsts[i] = clamped(starts[i], 0);
    const std::int64_t span =
        step > 0 ? clamped(ends[i], 0) - firsts[i] : firsts[i] - clamped(ends[i], -1);
    shape[axes[i]] = span > 0 ? ((span - 1) / std::abs(step)) + 1 : 0;
  }
  rearrange(op, shape, [&](Dims at) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      at[axes[i]] = firsts[i] + (at[axes[i]] * steps[i]);
    }
    return Source{0, offsetOf(at, from)};
  });
}

void gather(const Operands& op) {
  const Dims from = op.shape(0);
  const Dims picks = op.shape(1);
  const std::size_t axis = axisIn(op.node().integer("axis", 0), from.size());
  const Dims shape =
      joined(joined(between(from, 0, axis), picks), between(from, axis + 1, from.size()));
  op.setShape(shape);
  const Dims* indices = integersOf(op.input(1));
  if (indices == nullptr) {
    return;
  }
  for (const std::int64_t index : *indices) {
    if (index < -from[axis] || index >= from[axis]) {
      requireAgreement(false, "an index and the shape", {index}, from);
    }
  }
  const std::size_t rest = axis + picks.size();
  rearrange(op, shape, [&](const Dims& at) {
    const std::int64_t index = indices->at(offsetOf(between(at, axis, rest), picks));
    Dims source = between(at, 0, axis);
    source.push_back(index < 0 ? index + from[axis] : index);
    return Source{0, offsetOf(joined(source, between(at, rest, at.size())), from)};
  });
}

void requireElementIndices(const Operands& op) {
  const Dims from = op.shape(0);
  static_cast<void>(axisIn(op.node().integer("axis", 0), from.size()));
  requireAgreement(from.size() == op.shape(1).size(), "the ranks of the data and the indices", from,
                   op.shape(1));
}

void gatherElements(const Operands& op) {
  requireElementIndices(op);
  op.setShape(op.shape(1));
}

void scatterElements(const Operands& op) {
  op.setShape(op.shape(0));
  requireElementIndices(op);
}

void scatterNd(const Operands& op) { op.setShape(op.shape(0, 1)); }

void gatherNd(const Operands& op) {
  const Dims from = op.shape(0, 1);
  const Dims picks = op.shape(1, 1);
  const std::int64_t batchAxes = op.node().integer("batch_dims", 0);
  const std::int64_t indexed = plus(batchAxes, picks.back());
  requireAgreement(batchAxes >= 0 && indexed <= std::ssize(from), "the data and the indices", from,
                   picks);
  op.setShape(joined(between(picks, 0, picks.size() - 1),
                     between(from, static_cast<std::size_t>(indexed), from.size())));
}

void pad(const Operands& op) {
  Dims shape = op.shape(0);
  const Dims pads = op.list("pads", 1);
  const auto axes = axesOrFirst(op.list("axes", 3), shape.size(), shape.size());
  require(pads.size() == 2 * axes.size(), "there must be two pads for each axis");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    shape[axes[i]] = plus(shape[axes[i]], plus(pads[i], pads[i + axes.size()]));
  }
  op.setShape(shape);
}

std::vector<double> scalesOf(const Operands& op) {
  if (const auto given = op.node().attributes.find("scales"); op.has("scales")) {
    const auto* scales = std::get_if<std::vector<double>>(&given->second);
    return scales != nullptr ? *scales : std::vector<double>();
  }
  // Until opset 11 there was no region of interest before them.
  const auto scales = numbersOf(op.input(op.node().inputs.size() <= 2 ? 1 : 2));
  if (!scales) {
    throw Undetermined{};
  }
  return *scales;
}

void resizeToSizes(const Operands& op, const std::vector<std::size_t>& axes) {
  Dims shape = op.shape(0);
  const Dims& sizes = op.integers(3);
  require(sizes.size() == axes.size(), "there must be one size for each axis");
  const std::string policy = op.node().text("keep_aspect_ratio_policy", "stretch");
  std::vector<double> ratios;
  ratios.reserve(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    ratios.push_back(static_cast<double>(sizes[i]) /
                     static_cast<double>(std::max<std::int64_t>(shape[axes[i]], 1)));
  }
  std::sort(ratios.begin(), ratios.end());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const double ratio = policy == "not_larger" ? ratios.front() : ratios.back();
    std::int64_t& extent = shape[axes[i]];
    extent =
        policy == "stretch" ? sizes[i] : wholePart(std::round(ratio * static_cast<double>(extent)));
  }
  op.setShape(shape);
}

void resize(const Operands& op) {
  Dims shape = op.shape(0);
  const auto axes = axesOrFirst(op.node().integers("axes"), shape.size(), shape.size());
  if (op.has(3) && product(op.shape(3)) > 0) {
    resizeToSizes(op, axes);
    return;
  }
  const std::vector<double> scales = scalesOf(op);
  require(scales.size() == axes.size(), "there must be one scale for each axis");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    require(scales[i] > 0, "a scale must be positive");
    const double exact = static_cast<double>(shape[axes[i]]) * scales[i];
    // Runtimes multiply in single precision, in which 10 times 0.7 is 7.
    shape[axes[i]] = wholePart(exact < 0x1p24 ? static_cast<float>(exact) : exact);
  }
  op.setShape(shape);
}

void gridSample(const Operands& op) {
  const Dims from = op.shape(0, 3);
  const Dims grid = op.shape(1, 3);
  requireAgreement(from.size() == grid.size(), "the input and the grid", from, grid);
  op.setShape(joined(between(from, 0, 2), between(grid, 1, grid.size() - 1)));
}

/// How many indices there are depends on the data.
void findIndices(const Operands& op) { op.setType(Int64); }

} // namespace

std::vector<Rule> indexingRules() {
  return {
      {"Slice", 1, slice},
      {"Gather", 2, gather},
      {"GatherElements", 2, gatherElements},
      {"GatherND", 2, gatherNd},
      {"Scatter ScatterElements", 3, scatterElements},
      {"ScatterND", 3, scatterNd},
      {"Pad", 1, pad},
      {"Resize Upsample", 1, resize},
      {"GridSample", 2, gridSample},
      {"NonMaxSuppression NonZero", 1, findIndices},
  };
}

} // namespace vcost::model::shapes
