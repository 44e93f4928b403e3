// Convolutions and matrix products.

#include "frontends/onnx/lowering/standard.hpp"

#include <algorithm>

namespace vcost::model::lowering {
namespace {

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
    for (const Tensor* operand : {&site.input(0), &site.input(1)}) {
      if (!operand->constant) {
        steps.emplace_back(work::Cast{Type::Half, Type::Quarter, operand->elements()});
      }
    }
  }
  steps.emplace_back(std::move(product));
  return steps;
}

/// What Conv and ConvTranspose have in common.
planner::Convolution convolutionAt(const Site& site) {
  const Shape& input = extentsOf(site.input(0), 3);
  const Shape& weights = extentsOf(site.input(1), input.size());
  planner::Convolution conv{.batch = input[0],
                            .field = Shape(input.begin() + 2, input.end()),
                            .kernel = Shape(weights.begin() + 2, weights.end()),
                            .stride = extentsIn(*site.node, "strides"),
                            .dilation = extentsIn(*site.node, "dilations"),
                            .groups = Count(site.node->integer("group", 1)).value(),
                            .inChannels = input[1],
                            .outChannels = extentsOf(site.output(), input.size())[1]};
  conv.stride.resize(conv.field.size(), 1);
  conv.dilation.resize(conv.field.size(), 1);
  return conv;
}

/// `positions` are those at which the whole kernel is applied.
Work convolutionWork(const Site& site, const planner::Convolution& conv, Count positions) {
  Work steps = productWork(
      site, {.operation = conv, .macs = positions * conv.batch * site.input(1).elements()});
  if (site.hasInput(2)) {
    work::Map bias = passOver(site, work::Op::Add, conv.outChannels);
    bias.fetchesOperand = true;
    steps.emplace_back(bias);
  }
  return steps;
}

Work lowerConv(const Site& site) {
  planner::Convolution conv = convolutionAt(site);
  Shape pads = extentsIn(*site.node, "pads");
  pads.resize(2 * conv.field.size());
  const auto middle = pads.begin() + std::ssize(conv.field);
  conv.paddingLower.assign(pads.begin(), middle);
  conv.paddingUpper.assign(middle, pads.end());
  return convolutionWork(site, conv, volumeFrom(extentsOf(site.output()), 2));
}

/// A convolution over the input with zeros between its elements, padded to give the output.
Work lowerConvTranspose(const Site& site) {
  planner::Convolution conv = convolutionAt(site);
  const Shape& output = extentsOf(site.output());
  conv.inputDilation.swap(conv.stride);
  for (std::size_t dim = 0; dim != conv.field.size(); ++dim) {
    const Count reach = minusOrZero(conv.kernel[dim], 1) * conv.dilation[dim];
    const Count spread = minusOrZero(conv.field[dim], 1) * conv.inputDilation[dim] + 1;
    const Count padding = minusOrZero(reach + output[dim + 2], spread);
    conv.paddingLower.push_back((padding / 2).value());
    conv.paddingUpper.push_back(ceilDiv(padding, 2).value());
  }
  return convolutionWork(site, conv, volumeFrom(conv.field, 0));
}

Work matmulWork(const Site& site, const planner::Matmul& matmul) {
  return productWork(
      site, {.operation = matmul, .macs = Count(matmul.m) * matmul.k * matmul.n * matmul.groups});
}

/// A batch dimension that only one operand has joins that operand's rows or columns.
Work lowerMatMul(const Site& site) {
  const Shape& left = extentsOf(site.input(0), 1);
  const Shape& right = extentsOf(site.input(1), 1);
  const auto fromBack = [](const Shape& shape, std::size_t back) -> Count {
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
  return matmulWork(site,
                    {.m = m.value(), .k = left.back(), .n = n.value(), .groups = groups.value()});
}

bool isScaled(const Node& node, std::string_view attribute) {
  const auto found = node.attributes.find(attribute);
  return found != node.attributes.end() && found->second != Attribute(1.0);
}

Work lowerGemm(const Site& site) {
  const Node& node = *site.node;
  const Shape& output = extentsOf(site.output(), 2);
  const std::uint64_t k = extentsOf(site.input(), 2)[node.integer("transA", 0) != 0 ? 0 : 1];
  Work steps = matmulWork(site, {.m = output[0], .k = k, .n = output[1]});
  for (const std::size_t index : {0U, 1U}) {
    const Tensor& operand = site.input(index);
    if (node.integer(index == 0 ? "transA" : "transB", 0) != 0 && !operand.constant) {
      steps.insert(steps.begin(), work::Move{site.bytesOf(operand), graph::CopyPattern::Transpose});
    }
  }
  // A factor on a constant is worked into it.
  if (isScaled(node, "alpha") && !site.input(1).constant) {
    steps.emplace_back(passOver(site, work::Op::Multiply));
  }
  if (site.hasInput(2)) {
    if (isScaled(node, "beta") && !site.input(2).constant) {
      steps.emplace_back(passOver(site, work::Op::Multiply));
    }
    steps.emplace_back(passWith(site, work::Op::Add, site.input(2)));
  }
  return steps;
}

} // namespace

void addProducts(Lowerings& table) {
  table["Conv"] = lowerConv;
  table["ConvTranspose"] = lowerConvTranspose;
  table["MatMul"] = lowerMatMul;
  table["Gemm"] = lowerGemm;
}

} // namespace vcost::model::lowering
