// Convolutions and poolings, whose attributes are completed on the way.

#include "core/text.hpp"
#include "frontends/onnx/shapes/layouts.hpp"
#include "frontends/onnx/shapes/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model::shapes {
namespace {

/// `count` numbers, none below `least`, which is also their default.
Dims windowAttribute(const Operands& op, std::string_view name, std::size_t count,
                     std::int64_t least) {
  Dims values = op.node().integers(name);
  if (values.empty()) {
    values.assign(count, least);
  }
  if (values.size() != count || *std::min_element(values.begin(), values.end()) < least) {
    rejectNode(fmt::format("'{}' must hold {} numbers of at least {}", name, count, least));
  }
  return values;
}

struct SlidingWindow {
  Dims kernel;
  Dims strides;
  Dims dilations;
  Dims pads;
  std::string autoPad;

  SlidingWindow(const Operands& op, std::size_t axes)
      : kernel(windowAttribute(op, "kernel_shape", axes, 1)),
        strides(windowAttribute(op, "strides", axes, 1)),
        dilations(windowAttribute(op, "dilations", axes, 1)),
        pads(windowAttribute(op, "pads", 2 * axes, 0)),
        autoPad(op.node().text("auto_pad", "NOTSET")) {
    if (autoPad == "VALID") {
      pads.assign(pads.size(), 0);
    } else if (!same() && autoPad != "NOTSET" && !autoPad.empty()) {
      rejectNode(fmt::format("'auto_pad' is {}; it must be NOTSET, VALID, SAME_UPPER or SAME_LOWER",
                             inQuotes(autoPad)));
    }
  }

  [[nodiscard]] bool same() const { return autoPad == "SAME_UPPER" || autoPad == "SAME_LOWER"; }
  [[nodiscard]] std::int64_t dilatedKernel(std::size_t axis) const {
    return plus(times(kernel[axis] - 1, dilations[axis]), 1);
  }
  [[nodiscard]] std::int64_t padding(std::size_t axis) const {
    return plus(pads[axis], pads[axis + kernel.size()]);
  }
  void splitPadding(std::size_t axis, std::int64_t wanted) {
    const std::int64_t total = std::max<std::int64_t>(wanted, 0);
    pads[axis] = autoPad == "SAME_UPPER" ? total / 2 : total - (total / 2);
    pads[axis + kernel.size()] = total - pads[axis];
  }
  void complete(const Operands& op) const {
    op.attributes()["kernel_shape"] = kernel;
    op.attributes()["strides"] = strides;
    op.attributes()["dilations"] = dilations;
    op.attributes()["pads"] = pads;
    op.attributes().erase("auto_pad");
    op.attributes().erase("output_shape");
  }
};

/// Whether a window may extend beyond the padded input, as a pooling's may.
enum class Overhang : std::uint8_t { Refused, Allowed };

/// The shape that sliding a window over `x` gives.
Dims slide(const Operands& op, const Dims& x, std::int64_t channels, Overhang overhang) {
  SlidingWindow window(op, x.size() - 2);
  const bool roundsUp = overhang == Overhang::Allowed && op.flag("ceil_mode") && !window.same();
  Dims shape{x[0], channels};
  for (std::size_t axis = 0; axis + 2 < x.size(); ++axis) {
    const std::int64_t extent = x[axis + 2];
    const std::int64_t stride = window.strides[axis];
    if (window.same()) {
      window.splitPadding(axis, minus(window.dilatedKernel(axis), ((extent - 1) % stride) + 1));
    }
    const std::int64_t slack = plus(extent, window.padding(axis)) - window.dilatedKernel(axis);
    // Runtimes round towards zero, so a window that overhangs by less than a stride still counts.
    std::int64_t steps = (roundsUp && slack > 0 ? plus(slack, stride - 1) : slack) / stride;
    requireAgreement(overhang == Overhang::Allowed ? steps >= -1 : slack >= 0,
                     "the padded input and the window", x, window.kernel);
    // Rounding up adds no window that would start in the padding at the end.
    if (roundsUp && times(steps, stride) >= extent + window.pads[axis]) {
      --steps;
    }
    shape.push_back(plus(steps, 1));
  }
  window.complete(op);
  return asStored(op, shape);
}

/// The shape of the weights, from which "kernel_shape" is set.
Dims takeKernelShape(const Operands& op) {
  const Dims x = op.shape(0, 3);
  Dims weights = weightsOf(op);
  requireAgreement(x.size() == weights.size(), "the ranks of the input and the weights", x,
                   weights);
  const Dims kernel = between(weights, 2, weights.size());
  const Dims declared = op.node().integers("kernel_shape");
  requireAgreement(declared.empty() || declared == kernel, "'kernel_shape' and the weights",
                   declared, weights);
  op.attributes()["kernel_shape"] = kernel;
  return weights;
}

std::int64_t groupsOf(const Operands& op) { return op.positive("group", 1); }

void requireBias(const Operands& op, std::int64_t channels) {
  if (op.has(2)) {
    requireAgreement(product(op.shape(2)) == channels, "the bias and the output channels",
                     op.shape(2), {channels});
  }
}

} // namespace

void convolve(const Operands& op) {
  const Dims weights = takeKernelShape(op);
  Dims x = channelsFirst(op, op.shape(0));
  if (op.node().op == "com.microsoft.nchwc.Conv") {
    // Only the weights tell to what multiple its channels have been padded.
    x[1] = std::max(x[1], times(weights[1], groupsOf(op)));
  }
  requireAgreement(x[1] == times(weights[1], groupsOf(op)) && weights[0] % groupsOf(op) == 0,
                   "the channels of the input and the weights", x, weights);
  op.setShape(slide(op, x, weights[0], Overhang::Refused));
}

void conv(const Operands& op) {
  convolve(op);
  requireBias(op, weightsOf(op)[0]);
}

/// Each channel is convolved with its own past, of which the second output keeps the end.
void convCausal(const Operands& op) {
  const Dims x = op.shape(0, 3);
  const Dims weights = op.shape(1, 3);
  requireAgreement(x.size() == weights.size() && x[1] == weights[0], "the input and the weights", x,
                   weights);
  op.setShape(x);
  op.setShape(joined(between(x, 0, x.size() - 1), {weights.back() - 1}), 1);
}

void convTranspose(const Operands& op) {
  const Dims weights = takeKernelShape(op);
  const Dims x = op.shape(0);
  requireAgreement(x[1] == weights[0] && x[1] % groupsOf(op) == 0,
                   "the channels of the input and the weights", x, weights);
  const std::size_t axes = x.size() - 2;
  SlidingWindow window(op, axes);
  Dims outputPadding = windowAttribute(op, "output_padding", axes, 0);
  const Dims wanted = op.node().integers("output_shape");
  requireAgreement(wanted.empty() || wanted.size() == axes || wanted.size() == x.size(),
                   "'output_shape' and the input", wanted, x);
  Dims shape{x[0], times(weights[1], groupsOf(op))};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const std::int64_t extent = x[axis + 2];
    const std::int64_t unpadded =
        plus(times(extent - 1, window.strides[axis]), window.dilatedKernel(axis));
    if (window.same() || !wanted.empty()) {
      const std::int64_t goal = wanted.empty() ? times(extent, window.strides[axis])
                                               : wanted[wanted.size() - axes + axis];
      // Pads only trim, so what is asked for beyond the last window is output padding. "SAME"
      // asks for none: with a kernel shorter than its stride, it falls short.
      outputPadding[axis] = wanted.empty() ? outputPadding[axis]
                                           : std::max(outputPadding[axis], minus(goal, unpadded));
      window.splitPadding(axis, minus(plus(unpadded, outputPadding[axis]), goal));
    }
    shape.push_back(minus(plus(unpadded, outputPadding[axis]), window.padding(axis)));
  }
  window.complete(op);
  op.attributes()["output_padding"] = outputPadding;
  op.setShape(shape);
  requireBias(op, shape[1]);
}

void pool(const Operands& op) {
  requireOfNode(!op.node().integers("kernel_shape").empty(),
                "the attribute 'kernel_shape' is missing");
  op.setType(Int64, 1);
  const Dims x = channelsFirst(op, op.shape(0, 3));
  const Dims shape = slide(op, x, x[1], Overhang::Allowed);
  op.setShape(shape);
  op.setShape(shape, 1);
}

void unpool(const Operands& op) {
  Dims shape = op.shape(0, 3);
  const SlidingWindow window(op, shape.size() - 2);
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) {
    const std::int64_t unpadded =
        plus(times(shape[axis + 2] - 1, window.strides[axis]), window.dilatedKernel(axis));
    shape[axis + 2] = minus(unpadded, window.padding(axis));
  }
  op.setShape(op.has(2) ? op.integers(2) : shape);
}

} // namespace vcost::model::shapes
