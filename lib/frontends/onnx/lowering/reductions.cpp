// Reductions, poolings, scans and sorting.

#include "frontends/onnx/lowering/standard.hpp"

#include <algorithm>
#include <bit>

namespace vcost::model::lowering {
namespace {

using work::Op;
using Fold = work::Reduce::Kind;

/// The reduction of the node's first input, with where its elements lie.
work::Reduce laidOutReduction(const Site& site, Fold kind) {
  work::Reduce reduce = reduceTo(site, kind, site.output().elements());
  std::vector<std::int64_t> axes = site.node->integers("axes");
  if (kind == Fold::IndexOfExtreme) {
    axes = {site.node->integer("axis", 0)};
  } else if (site.hasInput(1)) {
    axes = site.input(1).integers.value_or(axes);
  }
  const Shape& shape = extentsOf(site.input());
  const std::int64_t rank = std::ssize(shape);
  for (std::int64_t axis = rank - 1; axis >= 0 && !axes.empty(); --axis) {
    const bool isReduced =
        std::ranges::count(axes, axis) + std::ranges::count(axes, axis - rank) != 0;
    const std::uint64_t extent = shape[static_cast<std::size_t>(axis)];
    reduce.layout.insert(reduce.layout.end(), {isReduced ? extent : 1, isReduced ? 1 : extent});
  }
  return reduce;
}

Lowering reducing(Fold kind, std::optional<Op> before = {}, std::optional<Op> after = {}) {
  return [=](const Site& site) {
    Work steps;
    if (before) {
      steps.emplace_back(work::Map{*before, site.typeOf(site.input()), site.input().elements()});
    }
    steps.emplace_back(laidOutReduction(site, kind));
    if (after) {
      steps.emplace_back(passOver(site, *after));
    }
    return steps;
  };
}

Lowering pooling(work::Pool::Kind kind) {
  return [kind](const Site& site) -> Work {
    const Shape output = imageShape(site, site.output());
    const Shape input = imageShape(site, site.input());
    const Shape kernel = extentsIn(*site.node, "kernel_shape");
    if (volumeFrom(output, 2) == 1 && kernel == Shape(input.begin() + 2, input.end())) {
      return (kind == work::Pool::Kind::Extreme ? reducing(Fold::Extreme)
                                                : reducing(Fold::Sum, {}, Op::Multiply))(site);
    }
    return {work::Pool{.kind = kind,
                       .type = site.typeOf(site.input()),
                       .positions = volumeFrom(output, 2) * output[0],
                       .width = output.back(),
                       .channels = output[1],
                       .window = volumeFrom(kernel, 0),
                       .inputElements = site.input().elements()}};
  };
}

Work lowerLpPool(const Site& site) {
  return {work::Map{Op::Square, site.typeOf(site.input()), site.input().elements()},
          pooling(work::Pool::Kind::Sum)(site).front(), passOver(site, Op::Sqrt)};
}

/// The sum of squares over neighbouring channels is a pooling along them.
Work lowerLrn(const Site& site) {
  const Count elements = site.input().elements();
  const Count channels = extentsOf(site.input(), 2)[1];
  return {passOver(site, Op::Square),
          work::Pool{.kind = work::Pool::Kind::Sum,
                     .type = site.typeOf(site.input()),
                     .positions = channels,
                     .width = channels,
                     .channels = elements / channels,
                     .window = site.node->integer("size", 1),
                     .inputElements = elements},
          passOver(site, Op::Add), passOver(site, Op::Power),
          passOver(site, Op::Multiply, elements)};
}

/// A scan by doubling: one shifted pass for each bit of the length.
Work scanning(const Site& site, Op op, Count length) {
  const Count elements = site.input().elements();
  Work steps(max(1, std::bit_width(minusOrZero(length, 1).value())).value(),
             work::Map{op, site.typeOf(site.input()), elements, elements, true});
  return steps;
}

Lowering cumulating(Op op) {
  return [op](const Site& site) {
    const Shape& shape = extentsOf(site.input(), 1);
    const bool hasAxis = site.input(1).integers.has_value();
    return scanning(site, op,
                    hasAxis ? shape[shapes::axisIn(inputsAt(site).scalar(1), shape.size())]
                            : site.input().elements());
  };
}

/// Each draw is compared with the running sum of the probabilities.
Work lowerMultinomial(const Site& site) {
  const Type type = site.typeOf(site.input());
  const Count classes = extentsOf(site.input(), 2)[1];
  const Count draws = site.output().elements();
  return Work{work::Map{Op::Exp, type, site.input().elements()}} +
         scanning(site, Op::Add, classes) +
         Work{work::Map{Op::Compare, type, draws * classes, draws},
              work::Reduce{Fold::Sum, type, draws, classes}};
}

/// Elimination updates each element a third as often as the matrix has rows.
Work lowerDet(const Site& site) {
  const Type type = site.typeOf(site.input());
  const Count order = extentsOf(site.input(), 2).back();
  const Count updates = site.input().elements() * ceilDiv(order, 3);
  return {work::Map{Op::Multiply, type, updates, order},
          work::Map{Op::Subtract, type, updates, updates},
          work::Reduce{Fold::Product, type, site.output().elements(), order}};
}

/// A sorting network, whose depth grows with the bits of the length and of k.
Work lowerTopK(const Site& site) {
  const std::size_t axis = axisAt(site, -1);
  const Count elements = site.input().elements();
  const Count depth = Count(std::bit_width(extentsOf(site.input())[axis])) *
                      std::bit_width(extentsOf(site.output(), axis + 1)[axis] - 1);
  Work steps(depth.value(), work::Map{Op::Maximum, site.typeOf(site.input()), elements, elements});
  steps.emplace_back(reduceTo(site, Fold::IndexOfExtreme, site.output().elements()));
  return steps;
}

} // namespace

void addReductions(Lowerings& table) {
  addEach(table, "ReduceMax ReduceMin GlobalMaxPool com.microsoft.nchwc.GlobalMaxPool",
          reducing(Fold::Extreme));
  addEach(table, "ReduceMean GlobalAveragePool com.microsoft.nchwc.GlobalAveragePool",
          reducing(Fold::Sum, {}, Op::Multiply));
  addEach(table, "ReduceL2 GlobalLpPool", reducing(Fold::SumOfSquares, {}, Op::Sqrt));
  addEach(table, "ArgMax ArgMin", reducing(Fold::IndexOfExtreme));
  addEach(table, "MaxPool com.microsoft.NhwcMaxPool com.microsoft.nchwc.MaxPool",
          pooling(work::Pool::Kind::Extreme));
  addEach(table, "AveragePool com.microsoft.nchwc.AveragePool", pooling(work::Pool::Kind::Sum));
  table.insert({
      {"CumProd", cumulating(Op::Multiply)},
      {"CumSum", cumulating(Op::Add)},
      {"Det", lowerDet},
      {"LpPool", lowerLpPool},
      {"LRN", lowerLrn},
      {"Multinomial", lowerMultinomial},
      {"ReduceL1", reducing(Fold::Sum, Op::Abs)},
      {"ReduceLogSum", reducing(Fold::Sum, {}, Op::Log)},
      {"ReduceLogSumExp", reducing(Fold::Sum, Op::Exp, Op::Log)},
      {"ReduceProd", reducing(Fold::Product)},
      {"ReduceSum", reducing(Fold::Sum)},
      {"ReduceSumSquare", reducing(Fold::SumOfSquares)},
      {"TopK", lowerTopK},
  });
}

} // namespace vcost::model::lowering
