// Operators that pick or pad elements.

#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/layouts.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace vcost::model::shapes {
namespace {

Dims gathered(const Dims& from, std::size_t axis, const Dims& picks) {
  return joined(joined(between(from, 0, axis), picks), between(from, axis + 1, from.size()));
}

void requireElementIndices(const Operands& op) {
  const Dims from = op.shape(0);
  static_cast<void>(dimensionOf(op.node().integer("axis", 0), from.size()));
  requireAgreement(from.size() == op.shape(1).size(), "the ranks of the data and the indices", from,
                   op.shape(1));
}

} // namespace

Slicing slicingOf(const Inputs& op) {
  requireOfNode((op.has(1) && op.has(2)) || (op.has("starts") && op.has("ends")),
                "the starts or ends are missing");
  const Dims from = op.shape(0);
  const Dims starts = op.list("starts", 1);
  const Dims ends = op.list("ends", 2);
  const auto axes = axesOrFirst(op.list("axes", 3), starts.size(), from.size());
  const Dims steps = op.has(4) ? op.integers(4) : Dims(starts.size(), 1);
  requireOfNode(starts.size() == axes.size() && ends.size() == axes.size() &&
                    steps.size() == axes.size(),
                "the starts, ends, axes and steps must be equally many");
  Slicing slicing{from, Dims(from.size()), Dims(from.size(), 1)};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const std::int64_t extent = from[axes[i]];
    const std::int64_t step = std::max(steps[i], -std::numeric_limits<std::int64_t>::max());
    requireOfNode(step != 0, "a step must not be 0");
    const auto clamped = [&](std::int64_t index, std::int64_t least) {
      return std::min(std::max(index < 0 ? index + extent : index, least),
                      step > 0 ? extent : extent - 1);
    };
    const std::int64_t first = slicing.starts[axes[i]] = clamped(starts[i], 0);
    slicing.steps[axes[i]] = step;
    const std::int64_t span = step > 0 ? clamped(ends[i], 0) - first : first - clamped(ends[i], -1);
    slicing.shape[axes[i]] = span > 0 ? ((span - 1) / std::abs(step)) + 1 : 0;
  }
  return slicing;
}

void slice(const Operands& op) {
  const Dims from = op.shape(0);
  const Slicing slicing = slicingOf(op);
  rearrange(op, slicing.shape, [&](Dims at) {
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
      at[axis] = slicing.starts[axis] + (at[axis] * slicing.steps[axis]);
    }
    return Source{0, offsetOf(at, from)};
  });
}

void gather(const Operands& op) {
  const Dims from = op.shape(0);
  const Dims picks = op.shape(1);
  const std::size_t axis = dimensionOf(op.node().integer("axis", 0), from.size());
  const Dims shape = gathered(from, axis, picks);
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
  requireOfNode(pads.size() == 2 * axes.size(), "there must be two pads for each axis");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    shape[axes[i]] = plus(shape[axes[i]], plus(pads[i], pads[i + axes.size()]));
  }
  op.setShape(shape);
}

void cropOrPad(const Operands& op) {
  Dims shape = op.shape(0);
  const Dims& extents = op.integers(1);
  const auto axes = axesOrFirst(op.node().integers("axes"), shape.size(), shape.size());
  requireOfNode(extents.size() == axes.size(), "there must be one extent for each axis");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    shape[axes[i]] = extents[i];
  }
  op.setShape(shape);
}

/// Numbers of under 8 bits may be packed into the bytes of the last axis.
void gatherQuantised(const Operands& op) {
  op.copyType(2);
  Dims from = op.shape(0, 1);
  if (bitsOf(op.input(0).element) == 8) {
    from.back() = times(from.back(), 8) / op.positive("bits", 4);
  }
  const std::size_t axis = dimensionOf(op.node().integer("gather_axis", 0), from.size());
  op.setShape(gathered(from, axis, op.shape(1)));
}

/// Old exporters write a range as the NonZero of a constant tensor of ones, so that is folded.
void nonZero(const Operands& op) {
  op.setType(Int64);
  const Dims from = op.shape(0);
  const auto values = numbersOf(op.input(0));
  if (!values || from.empty()) {
    sizedByData(op);
  }
  std::vector<Dims> byAxis(from.size());
  static_cast<void>(allPositions(from, [&](const Dims& at) {
    for (std::size_t axis = 0; axis < at.size() && values->at(offsetOf(at, from)) != 0; ++axis) {
      byAxis[axis].push_back(at[axis]);
    }
    return true;
  }));
  op.setShape({std::ssize(from), std::ssize(byAxis.front())});
  storeIntegers(op.result(), std::accumulate(byAxis.begin(), byAxis.end(), Dims(), joined));
}

void uniqueValues(const Operands& op) {
  for (const std::size_t output : {1U, 2U, 3U}) {
    op.setType(Int64, output);
  }
  sizedByData(op);
}

} // namespace vcost::model::shapes
