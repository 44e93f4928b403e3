// Convolutions and matrix products.

#include "frontends/onnx/operators/table.hpp"
#include "work/decompose.hpp"

#include <algorithm>

namespace vcost::model::operators {
namespace {

TensorId secondOperand(const Expansion& e) { return e.id(shapes::secondOperandOf(e.node())); }

/// onnxruntime's fused forms add their fourth input, and then apply an activation.
TensorIds conv(const Expansion& e) {
  const TensorId biased = e.withChannels("add", convolved(e, e.id()), 2);
  return {activated(e, e.with("add", e.asStored(biased), 3))};
}

/// Each tap is interpolated from the four elements around where its offset points.
Work lowerDeformConv(const Site& site) {
  constexpr int kNeighbours = 4;
  const Element type = site.input().element;
  const Count channels = site.input().extents(3)[1];
  const Count taps = site.output().elements() / site.output().extents(3)[1] *
                     volumeFrom(site.input(1).extents(), 2);
  Node plain = *site.node;
  plain.inputs.erase(plain.inputs.begin() + 2);
  plain.inputs.resize(3);
  return Work{
             work::Gather{type, taps * kNeighbours, channels},
             work::Map{work::Op::Multiply, type, taps * channels * kNeighbours, taps * kNeighbours},
             work::Reduce{work::Reduce::Kind::Sum, type, taps * channels, kNeighbours}} +
         workOfNode({site.network, &plain}, *rulesOf("Conv"));
}

/// A depthwise convolution, whose padding is the state.
TensorIds causalConv(const Expansion& e) {
  const Shape& weights = e.input(1).extents(3);
  if (weights.size() == 3 && weights[1] == 1) {
    const TensorId filtered = e.b.apply(
        "causal_conv", {e.viewedIn(e.id(), {0, 2, 1}),
                        e.reshaped(e.id(1), {weights[0], weights[2]}), std::nullopt, e.idIfAny(2)});
    return {e.viewedIn(filtered, {0, 2, 1})};
  }
  Window window;
  std::transform(weights.begin() + 2, weights.end(), std::back_inserter(window.paddingLower),
                 [](std::uint64_t taps) { return minusOrZero(taps, 1).value(); });
  return {activated(e, e.withChannels("add", e.b.conv(e.id(), e.id(1), window), 2))};
}

TensorIds convTranspose(const Expansion& e) {
  Attributes attributes{{"shape", listOf(e.resultShape())}};
  for (const auto& [own, name] : {std::pair("strides", "stride"), {"dilations", "dilation"}}) {
    if (e.has(own)) {
      attributes[name] = e.node().integers(own);
    }
  }
  return {e.withChannels("add", e.b.apply("conv_transpose", {e.id(), e.id(1)}, attributes), 2)};
}

/// A factor such as "alpha" is free if that input is a constant, into which a runtime folds it.
TensorId scaled(const Expansion& e, TensorId x, std::string_view attribute, std::size_t input) {
  const double factor = e.node().real(attribute, 1);
  return factor == 1 || e.input(input).constant ? x : e.map("multiply", x, factor);
}

TensorId generalProduct(const Expansion& e) {
  const TensorId product = scaled(e, multiplied(e, e.id()), "alpha", 1);
  const bool addsBias = e.has(2) && e.node().real("beta", 1) != 0;
  return activated(e,
                   addsBias ? e.b.map("add", {product, scaled(e, e.id(2), "beta", 2)}) : product);
}

TensorIds gemm(const Expansion& e) { return {generalProduct(e)}; }
TensorIds gemmFastGelu(const Expansion& e) { return {e.b.map("gelu_tanh", {generalProduct(e)})}; }

/// The weights are widened as they are read, so the product is in the type of the activations.
TensorIds packedMatMul(const Expansion& e) {
  const std::int64_t bits = e.positive("bits", 4);
  const shapes::Dims matrix = shapes::rightFactorOf(e);
  TensorIds parts{
      e.b.apply("bitcast", {e.id(1)},
                {{"shape", Axes{matrix[1], matrix[0]}}, {"to", attributeOf(packedType(bits))}})};
  // Each column has scales and zero points of its own.
  const std::uint64_t columns = Count(matrix[1]).value();
  for (std::size_t input = 2; input != 4 && e.has(input); ++input) {
    const std::uint64_t all = e.input(input).elements().value();
    parts.emplace_back(all % columns == 0 ? e.reshaped(e.id(input), {columns, all / columns})
                                          : e.id(input));
  }
  const TensorId weights =
      e.has(2) ? e.b.apply("dequantise", parts, {{"to", attributeOf(e.input(0).element)}})
               : parts.front().value_or(0);
  return {e.with("add",
                 e.b.apply("matmul", {e.id(), e.viewedIn(weights, {1, 0})}, {{"weightBits", bits}}),
                 5)};
}

} // namespace

Element packedType(std::int64_t bits) {
  requireOfNode(bits <= 8, "'bits' must be at most 8");
  if (bits <= 2) {
    return Element::S2;
  }
  return bits <= 4 ? Element::S4 : Element::S8;
}

/// The result has its channels first.
TensorId convolved(const Expansion& e, TensorId x) {
  const bool hasChannelsLast = e.node().op == "com.microsoft.NhwcConv";
  const TensorId weights = hasChannelsLast ? e.channelsFirst(secondOperand(e)) : secondOperand(e);
  TensorId image = e.channelsFirst(x);
  // The weights have any channels that the runtime pads the input with.
  Shape padded = e.b[image].extents(3);
  padded[1] = (Count(e.b[weights].extents(3)[1]) * e.positive("group", 1)).value();
  if (padded != e.b.shapeOf(image)) {
    image = e.b.apply("pad", {image}, {{"shape", listOf(padded)}, {"view", 1}});
  }
  const Shape pads = extentsIn(e.node(), "pads");
  const auto middle = pads.begin() + (std::ssize(pads) / 2);
  return e.b.conv(image, weights,
                  {extentsIn(e.node(), "strides"), Shape(pads.begin(), middle),
                   Shape(middle, pads.end()), extentsIn(e.node(), "dilations")});
}

TensorId multiplied(const Expansion& e, TensorId x) {
  const auto arranged = [&](TensorId factor, std::string_view batch, std::string_view matrix) {
    const Axes axes = shapes::firstAxes(e.b.shapeOf(factor).size());
    return e.transposed(factor, shapes::transposed(axes, e.flag(batch), e.flag(matrix)));
  };
  const TensorId left = arranged(x, "transBatchA", "transA");
  const TensorId right = arranged(secondOperand(e), "transBatchB", "transB");
  return isFloating(e.b[x].element)
             ? e.b.matmul(left, right)
             : e.b.apply("matmul", {left, right},
                         {{"to", attributeOf(e.b[x].element == Element::S64 ? Element::S64
                                                                            : Element::S32)}});
}

void addProducts(Table& table) {
  const Operator convolution{.name = {}, .trait = Trait::Convolution};
  table.add("Conv com.microsoft.FusedConv com.microsoft.NhwcConv com.microsoft.NhwcFusedConv "
            "com.microsoft.nchwc.Conv",
            2, shapes::conv, conv, convolution);
  table.add("ConvTranspose", 2, shapes::convTranspose, convTranspose, convolution);
  table.add("CausalConvWithState com.microsoft.CausalConvWithState", 2, shapes::convCausal,
            causalConv);
  table.add("DeformConv", 3, shapes::convolve, lowerDeformConv);
  table.add("MatMul com.microsoft.FusedMatMul com.microsoft.TransposeMatMul", 2, shapes::matMul,
            gemm);
  table.add("Gemm com.microsoft.FusedGemm", 2, shapes::gemm, gemm);
  table.add("com.microsoft.GemmFloat8", 2, shapes::gemmFloat8, gemm);
  table.add("com.microsoft.GemmFastGelu", 2, shapes::matMul, gemmFastGelu);
  table.add("com.microsoft.MatMulBnb4 com.microsoft.MatMulNBits", 2, shapes::matMul, packedMatMul);
}

} // namespace vcost::model::operators
