// Convolutions and matrix products.

#include "frontends/onnx/lowering/standard.hpp"
#include "work/operations.hpp"

#include <algorithm>

namespace vcost::model::lowering {
namespace {

const Tensor& secondOperandAt(const Site& site) {
  return site.input(shapes::secondOperandOf(*site.node));
}

/// A product with what it needs first. One that sums over nothing only writes zeros.
Work productWork(const Site& site, work::Product product) {
  if (product.macs == 0) {
    return {work::Move{site.bytesOf(site.output())}};
  }
  Work steps;
  product.type = site.typeOf(site.input());
  const bool isQuarter = site.floatType ? site.floatType == Type::Quarter : site.input().bits <= 8;
  if (isFloating(product.type) && isQuarter) {
    product.type = Type::Quarter;
    for (const Tensor* operand : {&site.input(0), &secondOperandAt(site)}) {
      if (!operand->constant) {
        steps.emplace_back(work::Cast{Type::Half, Type::Quarter, operand->elements()});
      }
    }
  }
  steps.emplace_back(std::move(product));
  return steps;
}

/// What Conv and ConvTranspose have in common.
planner::Convolution geometryAt(const Site& site) {
  const Shape input = imageShape(site, site.input());
  const shapes::Dims weights = shapes::weightsOf(inputsAt(site));
  shapes::require(weights.size() == input.size(), "the input and the weights must have one rank");
  planner::Convolution conv{.batch = input[0],
                            .field = Shape(input.begin() + 2, input.end()),
                            .kernel = Shape(weights.begin() + 2, weights.end()),
                            .stride = extentsIn(*site.node, "strides"),
                            .dilation = extentsIn(*site.node, "dilations"),
                            .groups = Count(site.node->integer("group", 1)).value(),
                            .inChannels = input[1],
                            .outChannels = imageShape(site, site.output())[1]};
  conv.stride.resize(conv.field.size(), 1);
  conv.dilation.resize(conv.field.size(), 1);
  return conv;
}

/// `positions` are those at which the whole kernel is applied.
Work convolutionWork(const Site& site, const planner::Convolution& conv, Count positions) {
  return productWork(
      site, {.operation = conv, .macs = positions * conv.batch * secondOperandAt(site).elements()});
}

Work channelBias(const Site& site, std::size_t input) {
  if (!site.hasInput(input)) {
    return {};
  }
  work::Map bias = passOver(site, work::Op::Add, site.input(input).elements());
  bias.fetchesOperand = true;
  return {bias};
}

/// onnxruntime's fused forms add their fourth input, and then apply an activation.
Work lowerConv(const Site& site) {
  return convolutionAt(site) + channelBias(site, 2) + adding(site, 3) + activationAt(site);
}

/// Each tap is interpolated from the four elements around where its offset points.
Work lowerDeformConv(const Site& site) {
  constexpr int kNeighbours = 4;
  const Type type = site.typeOf(site.input());
  const Count channels = extentsOf(site.input(), 3)[1];
  const Count taps = site.output().elements() / extentsOf(site.output(), 3)[1] *
                     volumeFrom(extentsOf(site.input(1)), 2);
  return Work{
             work::Gather{type, taps * kNeighbours, channels},
             work::Map{work::Op::Multiply, type, taps * channels * kNeighbours, taps * kNeighbours},
             work::Reduce{work::Reduce::Kind::Sum, type, taps * channels, kNeighbours}} +
         convolutionAt(site) + channelBias(site, 3);
}

/// A depthwise convolution, whose padding is the state.
Work lowerCausalConv(const Site& site) {
  planner::Convolution conv = geometryAt(site);
  conv.groups = conv.inChannels;
  for (const std::uint64_t taps : conv.kernel) {
    conv.paddingLower.push_back(minusOrZero(taps, 1).value());
    conv.paddingUpper.push_back(0);
  }
  return convolutionWork(site, conv, volumeFrom(conv.field, 0)) + channelBias(site, 2) +
         activationAt(site);
}

/// A convolution over the input with zeros between its elements, padded to give the output.
Work lowerConvTranspose(const Site& site) {
  planner::Convolution conv = geometryAt(site);
  const Shape& output = extentsOf(site.output(), conv.field.size() + 2);
  conv.inputDilation.swap(conv.stride);
  for (std::size_t dim = 0; dim != conv.field.size(); ++dim) {
    const Count reach = minusOrZero(conv.kernel[dim], 1) * conv.dilation[dim];
    const Count spread = minusOrZero(conv.field[dim], 1) * conv.inputDilation[dim] + 1;
    const Count padding = minusOrZero(reach + output[dim + 2], spread);
    conv.paddingLower.push_back((padding / 2).value());
    conv.paddingUpper.push_back(ceilDiv(padding, 2).value());
  }
  return convolutionWork(site, conv, volumeFrom(conv.field, 0)) + channelBias(site, 2);
}

/// A factor on a constant is worked into it.
Work scaling(const Site& site, std::string_view attribute, std::size_t input) {
  const auto factor = site.node->attributes.find(attribute);
  const bool scales = factor != site.node->attributes.end() && factor->second != Attribute(1.0) &&
                      site.hasInput(input) && !site.input(input).constant;
  return scales ? Work{passOver(site, work::Op::Multiply)} : Work();
}

Work lowerGemm(const Site& site) {
  return matmulAt(site) + scaling(site, "alpha", 1) + scaling(site, "beta", 2) + adding(site, 2) +
         activationAt(site);
}

Work lowerGemmFastGelu(const Site& site) {
  return lowerGemm(site) + Work{passOver(site, work::Op::GeluTanh)};
}

/// The weights are widened as they are read, so the product is in the type of the activations.
Work lowerPackedMatMul(const Site& site) {
  constexpr std::int64_t kWidestPacked = 8;
  const std::int64_t bits = inputsAt(site).positive("bits", 4);
  shapes::require(bits <= kWidestPacked, "'bits' must be at most 8");
  Work steps = matmulAt(site);
  if (auto* product = firstOf<work::Product>(steps)) {
    product->weightBits = static_cast<unsigned>(bits);
  }
  return steps + adding(site, 5);
}

} // namespace

Work convolutionAt(const Site& site) {
  planner::Convolution conv = geometryAt(site);
  // The weights have any channels that the runtime pads the input with.
  conv.inChannels = (Count(shapes::weightsOf(inputsAt(site))[1]) * conv.groups).value();
  Shape pads = extentsIn(*site.node, "pads");
  pads.resize(2 * conv.field.size());
  const auto middle = pads.begin() + std::ssize(conv.field);
  conv.paddingLower.assign(pads.begin(), middle);
  conv.paddingUpper.assign(middle, pads.end());
  return convolutionWork(site, conv, volumeFrom(imageShape(site, site.output()), 2));
}

/// A batch dimension that only one operand has joins that operand's rows or columns.
Work matmulAt(const Site& site) {
  const shapes::Inputs op = inputsAt(site);
  const shapes::Dims left = shapes::leftFactorOf(op);
  const shapes::Dims right = shapes::rightFactorOf(op);
  const auto fromBack = [](const shapes::Dims& shape, std::size_t back) -> Count {
    return back <= shape.size() ? shape[shape.size() - back] : 1;
  };
  Count m = fromBack(left, 2);
  Count n = right.size() > 1 ? right.back() : 1;
  Count groups = 1;
  for (std::size_t back = 3; back <= std::max(left.size(), right.size()); ++back) {
    if (fromBack(left, back) == fromBack(right, back)) {
      groups *= fromBack(left, back);
    } else {
      m *= fromBack(left, back);
      n *= fromBack(right, back);
    }
  }
  Work steps;
  for (const auto& [flag, operand] :
       {std::pair("transB", &secondOperandAt(site)), std::pair("transA", &site.input())}) {
    if (op.flag(flag) && !operand->constant) {
      steps.emplace_back(work::Move{site.bytesOf(*operand), graph::CopyPattern::Transpose});
    }
  }
  return steps + productWork(site, matmulProduct(Type::Half, groups, m, left.back(), n));
}

void addProducts(Lowerings& table) {
  addEach(table,
          "Conv com.microsoft.FusedConv com.microsoft.NhwcConv com.microsoft.NhwcFusedConv "
          "com.microsoft.nchwc.Conv",
          lowerConv);
  addEach(table, "CausalConvWithState com.microsoft.CausalConvWithState", lowerCausalConv);
  addEach(table,
          "Gemm MatMul com.microsoft.FusedGemm com.microsoft.FusedMatMul com.microsoft.GemmFloat8 "
          "com.microsoft.TransposeMatMul",
          lowerGemm);
  addEach(table, "com.microsoft.MatMulBnb4 com.microsoft.MatMulNBits", lowerPackedMatMul);
  table.insert({
      {"ConvTranspose", lowerConvTranspose},
      {"DeformConv", lowerDeformConv},
      {"com.microsoft.GemmFastGelu", lowerGemmFastGelu},
  });
}

} // namespace vcost::model::lowering
