// Operators on narrow integers, each of which has a scale and a zero point.

#include "frontends/onnx/operators/table.hpp"

namespace vcost::model::operators {
namespace {

using work::Op;

/// Those of QONNX, in each of the domains that it has had. They round, but keep the type.
constexpr std::string_view kFakeQuantisers =
    "qonnx.custom_op.general.BipolarQuant qonnx.custom_op.general.FloatQuant "
    "qonnx.custom_op.general.IntQuant qonnx.custom_op.general.Quant qonnx.custom_op.general.Trunc "
    "finn.custom_op.general.BipolarQuant finn.custom_op.general.Quant finn.custom_op.general.Trunc "
    "onnx.brevitas.BipolarQuant onnx.brevitas.Quant onnx.brevitas.Trunc";

/// With the scale that is this input, and the zero point after it.
TensorId converted(const Expansion& e, std::string_view kind, TensorId x, std::size_t scale,
                   Element to) {
  return e.b.apply(kind, {x, e.id(scale), e.idIfAny(scale + 1)}, {{"to", attributeOf(to)}});
}

Expand converting(std::string_view kind) {
  return [kind](const Expansion& e) {
    return TensorIds{converted(e, kind, e.id(), 1, e.site.output().element)};
  };
}

/// The bytes, and their scale.
TensorIds quantiseDynamically(const Expansion& e) {
  const Axes all = shapes::firstAxes(e.shape(0).size());
  const TensorId most = e.b.reduce("max", e.id(), all);
  const TensorId scale = e.b.map("subtract", {most, e.b.reduce("min", e.id(), all)});
  return {e.b.apply("quantise", {e.id(), scale}, {{"to", attributeOf(Element::S8)}}), scale};
}

/// It rounds as if to a narrow type, and scales back.
Work lowerFakeQuantiser(const Site& site) {
  const Count scales = site.input(1).elements();
  Work steps = quantising(site.input().element, Element::S8, site.output().elements(), scales);
  steps.back() = mapOverOutput(site, Op::Subtract);
  return std::move(steps) + Work{mapOverOutput(site, Op::Multiply, scales)};
}

Work lowerQuantisedGather(const Site& site) {
  const Count elements = site.output().elements();
  const Count slices = max(site.input(1).elements(), 1);
  return Work{work::Gather{Element::S8, slices, elements / slices}} +
         dequantising(Element::S8, site.output().element, elements,
                      ceilDiv(elements, inputsAt(site).positive("block_size", 128)));
}

/// Combines `x` with the constant into which a runtime folds these scales, zero points or biases:
/// one number, or one for each column or channel.
TensorId withFolded(const Expansion& e, std::string_view function, TensorId x,
                    std::initializer_list<std::size_t> inputs) {
  TensorIds parts{e.b.constant(1, e.b[x].element)};
  Count most = 1;
  for (const std::size_t input : inputs) {
    if (e.has(input) && e.input(input).constant) {
      parts.emplace_back(e.id(input));
      most = max(most, e.input(input).elements());
    }
  }
  const Shape& whole = e.b.shapeOf(x);
  Shape shape(e.has("kernel_shape") && whole.size() > 1 ? whole.size() - 1 : 1, 1);
  shape.front() = most.value();
  return e.b.map(function,
                 {x, e.b.apply("derived", std::move(parts),
                               {{"shape", broadcastsTo(shape, whole) ? listOf(shape) : Axes()}})});
}

using Multiply = TensorId (*)(const Expansion&, TensorId);

/// The zero points of a product come to one correction of each sum.
Expand integerProduct(Multiply product) {
  return [product](const Expansion& e) {
    const TensorId sums = product(e, e.id());
    return TensorIds{e.has(2) || e.has(3) ? withFolded(e, "add", sums, {2, 3}) : sums};
  };
}

/// Its scales are inputs 1 and 4, each with its zero point after it, and then that of the result.
Expand requantisedProduct(Multiply product, std::size_t bias, std::size_t resultScale) {
  return [=](const Expansion& e) -> TensorIds {
    const TensorId sums = withFolded(e, "add", product(e, e.id()), {2, 5, bias});
    const TensorId real = withFolded(e, "multiply", e.b.cast(sums, e.input(1).element), {1, 4});
    const Element type = e.site.output().element;
    return {
        e.asStored(isFloating(type) ? real : converted(e, "quantise", real, resultScale, type))};
  };
}

TensorIds matMulToFloat(const Expansion& e) {
  const TensorId sums = withFolded(e, "add", multiplied(e, e.id()), {4, 5});
  return {
      e.with("add", withFolded(e, "multiply", e.b.cast(sums, e.site.output().element), {2, 3}), 6)};
}

TensorIds dynamicMatMul(const Expansion& e) {
  const TensorId bytes = quantiseDynamically(e).front().value_or(0);
  const TensorId sums = withFolded(e, "add", multiplied(e, bytes), {3});
  return {
      e.with("add", withFolded(e, "multiply", e.b.cast(sums, e.site.output().element), {2}), 4)};
}

/// Each operand has its scale and its zero point after it.
TensorId realAt(const Expansion& e, std::size_t input) {
  return converted(e, "dequantise", e.id(input), input + 1, e.input(input + 1).element);
}

/// `plain` gives the real result, whose scale is the input `scale`.
Expand requantising(std::size_t scale, TensorId (*plain)(const Expansion&)) {
  return [=](const Expansion& e) {
    return TensorIds{converted(e, "quantise", plain(e), scale, e.site.output().element)};
  };
}

/// Each part is brought to the scale of the result.
Work lowerQuantisedConcat(const Site& site) {
  const Element real = site.input().element;
  const Element narrow = site.output().element;
  const Count elements = site.output().elements();
  return Work{work::Move{site.output().bytes()}} + dequantising(narrow, real, elements) +
         quantising(real, narrow, elements);
}

/// Their zero points may be left out.
void addOnRealValues(Table& table) {
  using E = const Expansion&;
  table.add("com.microsoft.QLinearAdd", 2, shapes::quantisedCombination,
            requantising(6, [](E e) { return e.b.map("add", {realAt(e, 0), realAt(e, 3)}); }));
  table.add("com.microsoft.QLinearMul", 2, shapes::quantisedCombination,
            requantising(6, [](E e) { return e.b.map("multiply", {realAt(e, 0), realAt(e, 3)}); }));
  table.add("com.microsoft.QLinearWhere", 8, shapes::quantisedWhere, requantising(7, [](E e) {
              return e.b.map("select", {e.id(), realAt(e, 1), realAt(e, 4)});
            }));
  table.add("com.microsoft.QLinearLeakyRelu", 2, shapes::keepShape,
            requantising(3, [](E e) { return applied(e, "LeakyRelu", realAt(e, 0)); }));
  table.add("com.microsoft.QLinearSigmoid", 2, shapes::keepShape,
            requantising(3, [](E e) { return applied(e, "Sigmoid", realAt(e, 0)); }));
  table.add("com.microsoft.QLinearSoftmax", 2, shapes::alongAxis,
            requantising(3, [](E e) { return softmaxOf(e, realAt(e, 0)); }));
  table.add("com.microsoft.QLinearReduceMean", 2, shapes::reduce,
            requantising(3, [](E e) { return reduced(e, "mean", realAt(e, 0)); }));
  const Expand averaging = requantising(3, [](E e) { return pooled(e, "mean", realAt(e, 0)); });
  table.add("com.microsoft.QLinearAveragePool", 2, shapes::pool, averaging);
  table.add("com.microsoft.QLinearGlobalAveragePool", 4, shapes::globalPool, averaging);
}

} // namespace

Work quantisingDynamically(Element real, Count elements) {
  const work::Reduce extreme{work::Reduce::Kind::Extreme, real, 1, elements};
  return Work{extreme, extreme} + quantising(real, Element::S8, elements);
}

void addQuantised(Table& table) {
  table.add("QuantizeLinear com.microsoft.QuantizeLinear trt.QuantizeLinear", 2, shapes::quantise,
            converting("quantise"));
  table.add("trt.TRT_FP8QuantizeLinear", 2, shapes::typed<shapes::Float8, shapes::keepShape>,
            converting("quantise"));
  table.add("DequantizeLinear com.microsoft.DequantizeLinear trt.DequantizeLinear "
            "trt.TRT_FP8DequantizeLinear",
            2, shapes::dequantise, converting("dequantise"));
  table.add("DynamicQuantizeLinear", 1, shapes::quantiseDynamically, quantiseDynamically);
  table.add(kFakeQuantisers, 2, shapes::keepShape, lowerFakeQuantiser);
  table.add("ConvInteger", 2, shapes::typed<shapes::Int32, shapes::convolve>,
            integerProduct(convolved));
  table.add("MatMulInteger com.microsoft.MatMulInteger16", 2,
            shapes::typed<shapes::Int32, shapes::matMul>, integerProduct(multiplied));
  table.add("QLinearConv com.microsoft.QLinearConv", 8, shapes::typedLike<7, shapes::convolve>,
            requantisedProduct(convolved, 8, 6));
  table.add("QLinearMatMul", 8, shapes::typedLike<7, shapes::matMul>,
            requantisedProduct(multiplied, 8, 6));
  table.add("com.microsoft.QGemm", 6, shapes::gemmQuantised, requantisedProduct(multiplied, 6, 7));
  table.add("com.microsoft.MatMulIntegerToFloat", 4, shapes::typedLike<2, shapes::matMul>,
            matMulToFloat);
  table.add("com.microsoft.DynamicQuantizeMatMul", 2, shapes::matMul, dynamicMatMul);
  table.add("com.microsoft.GatherBlockQuantized", 3, shapes::gatherQuantised, lowerQuantisedGather);
  table.add("com.microsoft.QLinearConcat", 3, shapes::quantisedConcat, lowerQuantisedConcat);
  addOnRealValues(table);
}

} // namespace vcost::model::operators
