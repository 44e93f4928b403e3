// Operators that resample an image, or turn a signal into its spectrum.

#include "frontends/onnx/shapes/folding.hpp"
#include "frontends/onnx/shapes/layouts.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model::shapes {
namespace {

std::vector<double> scalesOf(const Operands& op) {
  if (const auto given = op.node().attributes.find("scales"); op.has("scales")) {
    const auto* scales = std::get_if<std::vector<double>>(&given->second);
    const Dims whole = scales == nullptr ? op.node().integers("scales") : Dims();
    return scales != nullptr ? *scales : std::vector<double>(whole.begin(), whole.end());
  }
  // Until opset 11 there was no region of interest before them.
  const std::size_t input = op.node().inputs.size() <= 2 ? 1 : 2;
  const auto scales = numbersOf(op.input(input));
  if (!scales) {
    throw op.unknownElements(input);
  }
  return *scales;
}

void resizeToSizes(const Operands& op, const std::vector<std::size_t>& axes) {
  Dims shape = op.shape(0);
  const Dims& sizes = op.integers(3);
  requireOfNode(sizes.size() == axes.size(), "there must be one size for each axis");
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

} // namespace

void resize(const Operands& op) {
  Dims shape = op.shape(0);
  const auto axes = axesOrFirst(op.node().integers("axes"), shape.size(), shape.size());
  if (op.has(3) && product(op.shape(3)) > 0) {
    resizeToSizes(op, axes);
    return;
  }
  const std::vector<double> scales = scalesOf(op);
  requireOfNode(scales.size() == axes.size(), "there must be one scale for each axis");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    requireOfNode(scales[i] > 0, "a scale must be positive");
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

void affineGrid(const Operands& op) {
  const Dims& size = op.integers(1);
  requireOfNode(size.size() > 2, "the size must have a batch, channels and at least one more axis");
  op.setShape(joined(joined({size[0]}, between(size, 2, size.size())), {std::ssize(size) - 2}));
}

void poolRegions(const Operands& op) {
  const Dims pooled = op.has("pooled_shape")
                          ? op.node().integers("pooled_shape")
                          : Dims{op.positive("output_height", 1), op.positive("output_width", 1)};
  op.setShape(joined({op.shape(1, 2)[0], op.shape(0, 4)[1]}, pooled));
}

void columnsToImage(const Operands& op) {
  const Dims from = op.shape(0, 3);
  const std::int64_t block = product(op.integers(2));
  requireAgreement(block > 0 && from[1] % block == 0, "the shape and the block", from,
                   op.integers(2));
  op.setShape(joined({from[0], from[1] / block}, op.integers(1)));
}

/// The last axis holds a real number, or the two parts of a complex one.
void fourier(const Operands& op) {
  Dims shape = op.shape(0, 2);
  const auto [axis, length] = transformOf(op);
  const bool toReal = op.flag("onesided") && op.flag("inverse");
  shape[axis] = op.flag("onesided") && !toReal ? (length / 2) + 1 : length;
  shape.back() = toReal ? 1 : 2;
  op.setShape(shape);
}

void shortTimeFourier(const Operands& op) {
  const Dims signal = op.shape(0, 2);
  const std::int64_t frame = frameLengthOf(op);
  const std::int64_t step = op.scalar(1);
  requireAgreement(step > 0 && frame > 0 && frame <= signal[1],
                   "the signal and the frame's length and step", signal, {frame, step});
  op.setShape({signal[0], ((signal[1] - frame) / step) + 1,
               op.node().integer("onesided", 1) != 0 ? (frame / 2) + 1 : frame, 2});
}

} // namespace vcost::model::shapes
