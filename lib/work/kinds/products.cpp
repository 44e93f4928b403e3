// Matrix products and convolutions.

#include "work/kinds/kinds.hpp"
#include "work/kinds/window.hpp"

namespace vcost::model::kinds {
namespace {

/// The narrower operand is widened as it is read.
Element widerOperandType(const Site& site) {
  const auto rank = [](Element type) { return std::pair(bitsOf(type), isFloating(type)); };
  return std::ranges::max(site.input(0).element, site.input(1).element, {}, rank);
}

/// Narrow operands are summed in a wider type.
Element productResultType(const Site& site) {
  const Element type = widerOperandType(site);
  const Element wide = isFloating(type) ? Element::Bf16 : Element::S32;
  return elementIn(*site.node, "to", bitsOf(type) < 16 ? wide : type);
}

/// One that sums over nothing only writes zeros.
Work productWork(const Site& site, work::Product product) {
  if (product.macs == 0) {
    return {work::Move{site.output().bytes()}};
  }
  product.type = widerOperandType(site);
  product.isTransposed = site.node->integer("transposed", 0) != 0;
  if (site.node->has("gradientOf")) {
    product.pass = choiceIn(*site.node, "gradientOf", {"input", "weights"}) == 0
                       ? planner::Pass::Backward
                       : planner::Pass::Update;
  }
  if (const unsigned bits = bitsOf(site.input(1).element); bits < bitsOf(product.type)) {
    product.weightBits = bits;
  }
  Work steps;
  steps.emplace_back(std::move(product));
  return steps;
}

std::size_t batchRankOf(const Shape& shape) { return std::max<std::size_t>(shape.size(), 2) - 2; }

Typed inferMatmul(const Site& site) {
  const Shape& a = site.input(0).extents(1);
  const Shape& b = site.input(1).extents(1);
  requireShapes(a.back() == b[batchRankOf(b)], "the inner extents of the matrices", a, b);
  const auto batchOf = [](const Shape& x) {
    return Shape(x.begin(), x.begin() + static_cast<std::ptrdiff_t>(batchRankOf(x)));
  };
  Shape shape = broadcastShapes(batchOf(a), batchOf(b));
  shape.reserve(shape.size() + 2);
  if (a.size() > 1) {
    shape.push_back(a[a.size() - 2]);
  }
  if (b.size() > 1) {
    shape.push_back(b.back());
  }
  return {productResultType(site), std::move(shape)};
}

/// A batch dimension that only one operand has joins that operand's rows or columns.
Work lowerMatmul(const Site& site) {
  const Shape& left = site.input(0).extents();
  const Shape& right = site.input(1).extents();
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
  return productWork(site, matmulProduct(site.input().element, groups, m, left.back(), n));
}

/// Tensor parallelism splits the weights, along the dimension that they give the result.
Indices matmulIndices(const Site& site) {
  const Tensor& a = site.input(0);
  const Tensor& b = site.input(1);
  const std::size_t batch = std::max(batchRankOf(a.extents()), batchRankOf(b.extents()));
  const std::string rows = a.extents().size() > 1 ? "m" : "";
  const std::string columns = b.extents().size() > 1 ? "n" : "";
  const std::string& ofWeights = b.constant ? columns : rows;
  return {{lettersOf(batchRankOf(a.extents()), batch) + rows + 'k',
           lettersOf(batchRankOf(b.extents()), batch) + 'k' + columns},
          {lettersOf(batch, batch) + rows + columns},
          a.constant == b.constant || ofWeights.empty() || site.node->has("whole")
              ? '\0'
              : ofWeights.front()};
}

Shape kernelOf(const Site& site) {
  const Shape& weights = site.input(1).extents(3);
  return {weights.begin() + 2, weights.end()};
}

/// The groups follow from how many channels the weights have for each.
std::uint64_t groupsOf(const Site& site, std::uint64_t channels) {
  const Shape& weights = site.input(1).extents(3);
  const bool divides = weights[1] != 0 && channels % weights[1] == 0;
  const std::uint64_t groups = divides ? channels / weights[1] : 1;
  requireShapes(weights.size() == site.input().extents().size() &&
                    (divides ? groups != 0 : channels == weights[1]) &&
                    weights[0] % std::max<std::uint64_t>(groups, 1) == 0,
                "the input and the weights", site.input().extents(), weights);
  return groups;
}

Typed inferConv(const Site& site) {
  static_cast<void>(groupsOf(site, site.input().extents(3)[1]));
  Shape shape = slidOver(site.input().extents(), kernelOf(site), *site.node);
  shape[1] = site.input(1).extents()[0];
  return {productResultType(site), std::move(shape)};
}

planner::Convolution geometryOf(const Site& site) {
  const Shape& input = site.input().extents();
  Window window = windowIn(*site.node, input.size() - 2);
  return {.batch = input[0],
          .field = Shape(input.begin() + 2, input.end()),
          .kernel = kernelOf(site),
          .stride = std::move(window.stride),
          .paddingLower = std::move(window.paddingLower),
          .paddingUpper = std::move(window.paddingUpper),
          .dilation = std::move(window.dilation),
          .inChannels = input[1],
          .outChannels = site.output().extents()[1]};
}

/// The whole kernel is applied at each position of `image`.
Count macsAt(const Site& site, const Tensor& image) {
  const Shape& shape = image.extents();
  return volumeOf(std::span(shape).subspan(2)) * shape[0] * site.input(1).elements();
}

Work lowerConv(const Site& site) {
  planner::Convolution conv = geometryOf(site);
  conv.groups = groupsOf(site, conv.inChannels);
  return productWork(site, {.operation = std::move(conv), .macs = macsAt(site, site.output())});
}

Indices convIndices(const Site& site) {
  const std::string field(site.input().extents().size() - 2, '.');
  if (site.input(1).extents()[1] == site.input().extents()[1]) {
    return {{"bc" + field, "oc" + field}, {"bo" + field}};
  }
  return site.input(1).extents()[1] == 1 ? Indices{{"bo" + field, "o." + field}, {"bo" + field}}
                                         : Indices{{"b." + field}, {"b." + field}};
}

/// Its weights are [inChannels, outChannels of a group, ...].
Typed inferConvTranspose(const Site& site) {
  const Shape& input = site.input().extents(3);
  Shape shape = extentsIn(*site.node, "shape");
  requireShapes(shape.size() == input.size() && shape[0] == input[0], "the input and the shape",
                input, shape);
  requireShapes(site.input(1).extents(3)[0] == input[1], "the input and the weights", input,
                site.input(1).extents());
  static_cast<void>(groupsOf(site, shape[1]));
  static_cast<void>(windowIn(*site.node, input.size() - 2));
  return {productResultType(site), std::move(shape)};
}

/// A convolution over the input with zeros between its elements, padded to give the output.
Work lowerConvTranspose(const Site& site) {
  planner::Convolution conv = geometryOf(site);
  conv.groups = groupsOf(site, conv.outChannels);
  conv.inputDilation.swap(conv.stride);
  for (std::size_t dim = 0; dim != conv.field.size(); ++dim) {
    const Count reach = minusOrZero(conv.kernel[dim], 1) * conv.dilation[dim];
    const Count spread = minusOrZero(conv.field[dim], 1) * conv.inputDilation[dim] + 1;
    const Count padding = minusOrZero(reach + site.output().extents()[dim + 2], spread);
    conv.paddingLower[dim] = (padding / 2).value();
    conv.paddingUpper[dim] = ceilDiv(padding, 2).value();
  }
  return productWork(site, {.operation = std::move(conv), .macs = macsAt(site, site.input())});
}

/// From a convolution's input and the gradient of its result.
Typed inferFilterGradient(const Site& site) {
  const Shape& input = site.input(0).extents(3);
  const Shape& gradient = site.input(1).extents(3);
  Shape shape = extentsIn(*site.node, "shape");
  requireShapes(gradient.size() == input.size() && gradient[0] == input[0],
                "the input and the gradient", input, gradient);
  requireShapes(shape.size() == input.size() && shape[0] == gradient[1] && shape[1] != 0 &&
                    input[1] % shape[1] == 0 && input[1] != 0 &&
                    shape[0] % (input[1] / shape[1]) == 0,
                "the input and the filters", input, shape);
  static_cast<void>(windowIn(*site.node, input.size() - 2));
  return {productResultType(site), std::move(shape)};
}

/// It has the products and the bytes of the convolution itself.
Work lowerFilterGradient(const Site& site) {
  const Shape& gradient = site.input(1).extents();
  const Shape& filters = site.output().extents();
  planner::Convolution conv = geometryOf(site);
  conv.kernel.assign(filters.begin() + 2, filters.end());
  conv.outChannels = filters[0];
  conv.groups = conv.inChannels / filters[1];
  for (std::size_t dim = 0; dim != conv.field.size(); ++dim) {
    const Count reach = minusOrZero(gradient[dim + 2], 1) * conv.stride[dim] +
                        minusOrZero(conv.kernel[dim], 1) * conv.dilation[dim] + 1;
    conv.field[dim] = min(conv.field[dim], reach).value();
    conv.paddingLower[dim] = ((reach - conv.field[dim]) / 2).value();
    conv.paddingUpper[dim] = ceilDiv(reach - conv.field[dim], 2).value();
  }
  const Count positions = volumeOf(std::span(gradient).subspan(2)) * gradient[0];
  return productWork(site,
                     {.operation = std::move(conv), .macs = positions * site.output().elements()});
}

Indices batchIndices(const Site& site) {
  const std::string letters = 'b' + std::string(site.input().extents().size() - 1, '.');
  return {{letters}, {letters}};
}

} // namespace

void addProducts(Table& table) {
  table.push_back({.name = "matmul",
                   .shapes = inferring(
                       {2, 2, "to multiplies weightBits whole transposed gradientOf"}, inferMatmul),
                   .lowering = lowerMatmul,
                   .shard = matmulIndices});
  table.push_back(
      {.name = "conv",
       .shapes = inferring(
           {2, 2,
            "stride paddingLower paddingUpper dilation to multiplies weightBits channelsLast"},
           inferConv),
       .lowering = lowerConv,
       .shard = convIndices,
       .trait = Trait::Convolution});
  table.push_back(
      {.name = "conv_filter_gradient",
       .shapes = inferring(
           {2, 2, "shape stride dilation to multiplies weightBits channelsLast gradientOf"},
           inferFilterGradient),
       .lowering = lowerFilterGradient});
  table.push_back(
      {.name = "conv_transpose",
       .shapes = inferring(
           {2, 2, "shape stride dilation to multiplies weightBits channelsLast gradientOf"},
           inferConvTranspose),
       .lowering = lowerConvTranspose,
       .shard = batchIndices,
       .trait = Trait::Convolution});
}

} // namespace vcost::model::kinds
