// Reductions, and what is built on them: pooling, softmax and the normalisations.

#include "frontends/onnx/lowering/standard.hpp"

#include <bit>

namespace vcost::model::lowering {
namespace {

using work::Op;
using Fold = work::Reduce::Kind;

work::Reduce reduceTo(const Site& site, Fold kind, Count results) {
  const Tensor& input = site.input();
  return {kind, site.typeOf(input), results, input.elements() / results};
}

Lowering reducing(Fold kind, std::optional<Op> before = {}, std::optional<Op> after = {}) {
  return [=](const Site& site) {
    Work steps;
    if (before) {
      steps.emplace_back(work::Map{*before, site.typeOf(site.input()), site.input().elements()});
    }
    steps.emplace_back(reduceTo(site, kind, site.output().elements()));
    if (after) {
      steps.emplace_back(passOver(site, *after));
    }
    return steps;
  };
}

Lowering pooling(work::Pool::Kind kind) {
  return [kind](const Site& site) -> Work {
    const Shape& output = extentsOf(site.output(), 3);
    const Shape& input = extentsOf(site.input(), 3);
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

/// Before opset 13, a row is all the dimensions from the axis on.
Count softmaxRows(const Site& site) {
  const Shape& shape = extentsOf(site.input(), 1);
  const bool isFlattened = site.node->opset < 13 && shape.size() > 1;
  return site.input().elements() /
         (isFlattened ? volumeFrom(shape, axisAt(site, 1)) : Count(shape[axisAt(site, -1)]));
}

/// `ofSum` is applied to each row's sum, and `last` combines that with the row.
Lowering softmax(Op ofSum, Op last) {
  return [=](const Site& site) -> Work {
    const Count rows = softmaxRows(site);
    return {reduceTo(site, Fold::Extreme, rows),
            passOver(site, Op::Subtract, rows),
            passOver(site, Op::Exp),
            reduceTo(site, Fold::Sum, rows),
            work::Map{ofSum, site.typeOf(site.input()), rows},
            passOver(site, last, rows)};
  };
}

Work lowerHardmax(const Site& site) {
  const Count rows = softmaxRows(site);
  return {reduceTo(site, Fold::IndexOfExtreme, rows), passOver(site, Op::Compare, rows)};
}

enum class Centring : std::uint8_t { None, OnMean };

/// Normalises each of `rows` parts, then applies the scale and the bias that the node has.
Work normalise(const Site& site, Count rows, Centring centring) {
  Work steps;
  if (centring == Centring::OnMean) {
    steps = {reduceTo(site, Fold::Sum, rows), work::Map{Op::Multiply, Type::Float, rows},
             passOver(site, Op::Subtract, rows)};
  }
  steps.emplace_back(reduceTo(site, Fold::SumOfSquares, rows));
  steps.emplace_back(work::Map{Op::Add, Type::Float, rows});
  steps.emplace_back(work::Map{Op::Rsqrt, Type::Float, rows});
  steps.emplace_back(passOver(site, Op::Multiply, rows));
  for (const std::size_t index : {1U, 2U}) {
    if (site.hasInput(index)) {
      work::Map pass = passWith(site, index == 1 ? Op::Multiply : Op::Add, site.input(index));
      pass.type = site.typeOf(site.output());
      steps.emplace_back(pass);
    }
  }
  return steps;
}

Lowering normalisingLastAxes(Centring centring) {
  return [centring](const Site& site) {
    const Count length = volumeFrom(extentsOf(site.input()), axisAt(site, -1));
    return normalise(site, site.input().elements() / length, centring);
  };
}

Work lowerInstanceNorm(const Site& site) {
  const Shape& shape = extentsOf(site.input(), 2);
  return normalise(site, Count(shape[0]) * shape[1], Centring::OnMean);
}

Work lowerGroupNorm(const Site& site) {
  const Count batch = extentsOf(site.input(), 2)[0];
  return normalise(site, batch * site.node->integer("num_groups", 1), Centring::OnMean);
}

Work lowerLpNorm(const Site& site) {
  const Count length = extentsOf(site.input())[axisAt(site, -1)];
  return normalise(site, site.input().elements() / length, Centring::None);
}

Work lowerBatchNorm(const Site& site) {
  if (site.node->integer("training_mode", 0) != 0) {
    return normalise(site, site.input(1).elements(), Centring::OnMean);
  }
  work::Map scale = passOver(site, Op::Multiply, site.input(1).elements());
  scale.fetchesOperand = true;
  return {scale, passOver(site, Op::Add, scale.operand)};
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

/// A scan by doubling: one shifted sum for each bit of the length.
Work lowerCumSum(const Site& site) {
  const Shape& shape = extentsOf(site.input(), 1);
  Count length = site.input().elements();
  if (const auto& axis = site.input(1).integers; axis && axis->size() == 1) {
    const std::int64_t rank = std::ssize(shape);
    length = shape[static_cast<std::size_t>((axis->front() % rank + rank) % rank)];
  }
  work::Map sum = passOver(site, Op::Add, site.input().elements());
  sum.fetchesOperand = true;
  Work steps(max(1, std::bit_width((length - 1).value())).value(), sum);
  return steps;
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
  addEach(table, {"ReduceMax", "ReduceMin", "GlobalMaxPool"}, reducing(Fold::Extreme));
  addEach(table, {"ReduceMean", "GlobalAveragePool"}, reducing(Fold::Sum, {}, Op::Multiply));
  addEach(table, {"ReduceL2", "GlobalLpPool"}, reducing(Fold::SumOfSquares, {}, Op::Sqrt));
  addEach(table, {"ArgMax", "ArgMin"}, reducing(Fold::IndexOfExtreme));
  addEach(table, {"RMSNormalization", "SimplifiedLayerNormalization"},
          normalisingLastAxes(Centring::None));
  table.insert({
      {"AveragePool", pooling(work::Pool::Kind::Sum)},
      {"BatchNormalization", lowerBatchNorm},
      {"CumSum", lowerCumSum},
      {"GroupNormalization", lowerGroupNorm},
      {"Hardmax", lowerHardmax},
      {"InstanceNormalization", lowerInstanceNorm},
      {"LayerNormalization", normalisingLastAxes(Centring::OnMean)},
      {"LogSoftmax", softmax(Op::Log, Op::Subtract)},
      {"LpNormalization", lowerLpNorm},
      {"LpPool", lowerLpPool},
      {"LRN", lowerLrn},
      {"MaxPool", pooling(work::Pool::Kind::Extreme)},
      {"ReduceL1", reducing(Fold::Sum, Op::Abs)},
      {"ReduceLogSum", reducing(Fold::Sum, {}, Op::Log)},
      {"ReduceLogSumExp", reducing(Fold::Sum, Op::Exp, Op::Log)},
      {"ReduceProd", reducing(Fold::Product)},
      {"ReduceSum", reducing(Fold::Sum)},
      {"ReduceSumSquare", reducing(Fold::SumOfSquares)},
      {"Softmax", softmax(Op::Reciprocal, Op::Multiply)},
      {"TopK", lowerTopK},
  });
}

} // namespace vcost::model::lowering
