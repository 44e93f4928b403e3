// Reductions, poolings, scans and sorting.

#include "frontends/onnx/operators/table.hpp"

#include <algorithm>
#include <bit>

namespace vcost::model::operators {
namespace {

using work::Op;
using Fold = work::Reduce::Kind;

Expand reducing(std::string_view function, std::string_view before = {},
                std::string_view after = {}) {
  return [=](const Expansion& e) {
    const TensorId result =
        reduced(e, function, before.empty() ? e.id() : e.b.map(before, {e.id()}));
    return TensorIds{after.empty() ? result : e.b.map(after, {result})};
  };
}

Expand findingIndex(std::string_view function) {
  return [=](const Expansion& e) {
    return TensorIds{e.b.reduce(function, e.id(), {e.node().integer("axis", 0)})};
  };
}

Expand pooling(std::string_view function) {
  return [=](const Expansion& e) { return TensorIds{pooled(e, function, e.id())}; };
}

TensorIds lpPool(const Expansion& e) {
  return {e.b.map("sqrt", {pooled(e, "mean", e.b.map("square", {e.id()}))})};
}

/// The sum of squares over neighbouring channels is a pooling along them.
Work lowerLrn(const Site& site) {
  const Count elements = site.input().elements();
  const Count channels = site.input().extents(2)[1];
  return {mapOverOutput(site, Op::Square),
          work::Pool{.kind = work::Pool::Kind::Sum,
                     .type = site.input().element,
                     .positions = channels,
                     .width = channels,
                     .channels = elements / channels,
                     .window = site.node->integer("size", 1),
                     .inputElements = elements},
          mapOverOutput(site, Op::Add), mapOverOutput(site, Op::Power),
          mapOverOutput(site, Op::Multiply, elements)};
}

/// A scan by doubling: one shifted pass for each bit of the length.
Work scanning(const Site& site, Op op, Count length) {
  const Count elements = site.input().elements();
  Work steps(max(1, std::bit_width(minusOrZero(length, 1).value())).value(),
             work::Map{op, site.input().element, elements, elements, true});
  return steps;
}

Lowering cumulating(Op op) {
  return [op](const Site& site) {
    const Shape& shape = site.input().extents(1);
    const bool hasAxis = site.input(1).integers.has_value();
    return scanning(site, op,
                    hasAxis ? shape[dimensionOf(inputsAt(site).scalar(1), shape.size())]
                            : site.input().elements());
  };
}

/// Each draw is compared with the running sum of the probabilities.
Work lowerMultinomial(const Site& site) {
  const Element type = site.input().element;
  const Count classes = site.input().extents(2)[1];
  const Count draws = site.output().elements();
  return Work{work::Map{Op::Exp, type, site.input().elements()}} +
         scanning(site, Op::Add, classes) +
         Work{work::Map{Op::Compare, type, draws * classes, draws},
              work::Reduce{Fold::Sum, type, draws, classes}};
}

/// Elimination updates each element a third as often as the matrix has rows.
Work lowerDet(const Site& site) {
  const Element type = site.input().element;
  const Count order = site.input().extents(2).back();
  const Count updates = site.input().elements() * ceilDiv(order, 3);
  return {work::Map{Op::Multiply, type, updates, order},
          work::Map{Op::Subtract, type, updates, updates},
          work::Reduce{Fold::Product, type, site.output().elements(), order}};
}

/// A sorting network, whose depth grows with the bits of the length and of k.
Work lowerTopK(const Site& site) {
  const std::size_t axis = axisAt(site, -1);
  const Count elements = site.input().elements();
  const Count depth = Count(std::bit_width(site.input().extents()[axis])) *
                      std::bit_width(site.output().extents(axis + 1)[axis] - 1);
  Work steps(depth.value(), work::Map{Op::Maximum, site.input().element, elements, elements});
  steps.emplace_back(reduceTo(site, Fold::IndexOfExtreme, site.output().elements()));
  return steps;
}

} // namespace

TensorId reduced(const Expansion& e, std::string_view function, TensorId x) {
  try {
    const Axes axes = shapes::reducedAxes(e);
    if (axes.empty()) { // As "noop_with_empty_axes" asks, or of a scalar.
      return function == "sum_of_squares" ? e.b.map("square", {x}) : x;
    }
    return e.b.reduce(function, x, axes);
  } catch (const shapes::Undetermined&) { // The shape that the file declares must do.
    const Count results = e.site.output().elements();
    const Shape rows{results.value(), (e.b[x].elements() / results).value()};
    return e.b.reduce(function, e.reshaped(x, rows), {1});
  }
}

TensorId pooled(const Expansion& e, std::string_view function, TensorId x) {
  const TensorId image = e.channelsFirst(x);
  const Shape& from = e.b[image].extents(2);
  const shapes::Dims to = shapes::channelsFirst(e, listOf(e.site.output().extents(from.size())));
  const Shape kernel = extentsIn(e.node(), "kernel_shape");
  if (kernel.empty() || (kernel == Shape(from.begin() + 2, from.end()) &&
                         shapes::product(std::span(to).subspan(2)) == 1)) {
    return e.asStored(e.b.reduce(function, image,
                                 shapes::between(shapes::firstAxes(from.size()), 2, from.size())));
  }
  const std::size_t rank = from.size() - 2;
  Window window{.stride = extentsIn(e.node(), "strides", rank, 1),
                .paddingLower = extentsIn(e.node(), "pads", 2 * rank, 0),
                .dilation = extentsIn(e.node(), "dilations", rank, 1)};
  window.paddingLower.resize(rank);
  // Rounding up, and a window that overhangs, are more padding at the end.
  for (std::size_t dim = 0; dim != std::min(rank, kernel.size()); ++dim) {
    const Count reach = minusOrZero(to[dim + 2], 1) * window.stride[dim] +
                        minusOrZero(kernel[dim], 1) * window.dilation[dim] + 1;
    window.paddingUpper.push_back(
        minusOrZero(reach, Count(from[dim + 2]) + window.paddingLower[dim]).value());
  }
  return e.asStored(e.b.pool(function, image, kernel, window));
}

void addReductions(Table& table) {
  table.add("ReduceL1", 1, shapes::reduce, reducing("sum", "abs"));
  table.add("ReduceL2", 1, shapes::reduce, reducing("sum_of_squares", {}, "sqrt"));
  table.add("ReduceLogSum", 1, shapes::reduce, reducing("sum", {}, "log"));
  table.add("ReduceLogSumExp", 1, shapes::reduce, reducing("sum", "exp", "log"));
  table.add("ReduceMax", 1, shapes::reduceAndFold, reducing("max"));
  table.add("ReduceMean", 1, shapes::reduce, reducing("mean"));
  table.add("ReduceMin", 1, shapes::reduceAndFold, reducing("min"));
  table.add("ReduceProd", 1, shapes::reduceAndFold, reducing("product"));
  table.add("ReduceSum", 1, shapes::reduceAndFold, reducing("sum"));
  table.add("ReduceSumSquare", 1, shapes::reduce, reducing("sum_of_squares"));
  table.add("ArgMax", 1, shapes::argExtreme, findingIndex("argmax"));
  table.add("ArgMin", 1, shapes::argExtreme, findingIndex("argmin"));

  table.add("AveragePool com.microsoft.nchwc.AveragePool", 1, shapes::pool, pooling("mean"));
  table.add("LpPool", 1, shapes::pool, lpPool);
  table.add("MaxPool com.microsoft.NhwcMaxPool com.microsoft.nchwc.MaxPool", 1, shapes::pool,
            pooling("max"));
  table.add("GlobalAveragePool com.microsoft.nchwc.GlobalAveragePool", 1, shapes::globalPool,
            pooling("mean"));
  table.add("GlobalLpPool", 1, shapes::globalPool, lpPool);
  table.add("GlobalMaxPool com.microsoft.nchwc.GlobalMaxPool", 1, shapes::globalPool,
            pooling("max"));

  table.add("CumProd", 2, shapes::cumulate, cumulating(Op::Multiply));
  table.add("CumSum", 2, shapes::cumulate, cumulating(Op::Add));
  table.add("Det", 1, shapes::determinant, lowerDet);
  table.add("LRN", 1, shapes::keepShapeOfRankTwo, lowerLrn);
  table.add("Multinomial", 1, shapes::multinomial, lowerMultinomial);
  table.add("TopK", 1, shapes::topK, lowerTopK);
}

} // namespace vcost::model::operators
