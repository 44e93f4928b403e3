// Dots and convolutions. Libraries read operands in any order of dimensions, so none is transposed.

#include "core/text.hpp"
#include "frontends/hlo/translation.hpp"

#include <algorithm>

namespace vcost::model::hlo {
namespace {

Count volumeAlong(const HloShape& shape, const Shape& dimensions) {
  Count volume = 1;
  for (const std::uint64_t dim : dimensions) {
    volume *= shape.extents[dimensionOf(integerOf(dim), shape.extents.size())];
  }
  return volume;
}

std::string settingOf(const Translation& t, std::string_view key) {
  return lowercase(t.attribute(key).empty() ? valueIn(t.attribute("backend_config"), key)
                                            : t.attribute(key));
}

/// A product of f32 may ask for all its digits, or for an algorithm such as dot_bf16_bf16_f32.
Attributes productAttributes(const Translation& t) {
  const HloShape& result = t.result->member(0);
  Attributes attributes{{"to", attributeOf(result.part.value_or(result.element))}};
  if (t.shapeOf(0).part.value_or(t.shapeOf(0).element) != Element::F32) {
    return attributes;
  }
  const std::string algorithm = settingOf(t, "algorithm");
  if (algorithm.find("16_f32") != std::string::npos) {
    attributes.emplace("multiplies", attributeOf(Element::Bf16));
  } else if (algorithm.find("tf32") == std::string::npos &&
             (algorithm.ends_with("_f32_f32_f32") ||
              settingOf(t, "operand_precision").find("highest") != std::string::npos)) {
    attributes.emplace("multiplies", attributeOf(Element::F32));
  }
  return attributes;
}

/// Each row is multiplied by one group's weights. In a gradient, the groups divide the contracted
/// dimension instead.
TensorId raggedDot(const Translation& t) {
  const DotDimensions dimensions{t.numbers("lhs_batch_dims"), t.numbers("lhs_contracting_dims"),
                                 t.numbers("rhs_contracting_dims")};
  if (t.numbers("rhs_group_dims").empty()) {
    return t.written(*t.result, {dotOf(t, dimensions)});
  }
  const std::uint64_t k = max(1, volumeAlong(t.shapeOf(0), dimensions.leftContracted)).value();
  const std::uint64_t rows = (t.shapeOf(0).elements() / k).value();
  const std::uint64_t n = (t.result->elements() / max(1, rows)).value();
  const std::uint64_t groups = (t.shapeOf(1).elements() / max(1, Count(k) * n)).value();
  return t.g->apply("expert_matmul", {t.seenAs(t.whole(0), Shape{rows, k}),
                                      t.seenAs(t.whole(1), Shape{groups, k, n}),
                                      t.seenAs(t.whole(2), Shape{rows, 1})});
}

/// An array of a convolution as [batch, features, ...], or [outputs, inputs, ...].
struct Labelled {
  Labelled(const HloShape& shape, std::string_view labels, std::string_view named) {
    requireOfNode(labels.size() == shape.extents.size(), "'dim_labels' must label each dimension");
    const auto extentOf = [&](char label) {
      requireOfNode(labels.find(label) != std::string_view::npos, "'dim_labels' lacks a label");
      return shape.extents[labels.find(label)];
    };
    first = extentOf(named[0]);
    second = extentOf(named[1]);
    for (std::size_t dim = 0; dim + 2 < labels.size(); ++dim) {
      field.push_back(extentOf(static_cast<char>('0' + dim)));
    }
  }

  [[nodiscard]] Labelled swapped() const {
    Labelled other = *this;
    std::swap(other.first, other.second);
    return other;
  }

  [[nodiscard]] Shape shape() const {
    Shape all{first, second};
    all.insert(all.end(), field.begin(), field.end());
    all.resize(std::max<std::size_t>(all.size(), 3), 1);
    return all;
  }

  std::uint64_t first = 0;
  std::uint64_t second = 0;
  Shape field;
};

/// The three arrays of a forward convolution. Each gradient gives one of them from the others.
struct Forward {
  Labelled input;
  Labelled filter;
  Labelled output;
  Shape stride;
  Shape dilation;

  [[nodiscard]] Attributes attributesFor(const Translation& t, const Labelled& result) const {
    Attributes attributes = productAttributes(t);
    attributes.emplace("shape", listOf(result.shape()));
    if (!stride.empty()) {
      attributes.insert({{"stride", listOf(stride)}, {"dilation", listOf(dilation)}});
    }
    return attributes;
  }

  [[nodiscard]] TensorId outputFrom(const Translation& t) const {
    Labelled image = input;
    Window window{.stride = stride, .dilation = dilation};
    fitWindow(image.field, filter.field, output.field, window);
    Attributes attributes = attributesFor(t, output);
    attributes.erase("shape");
    if (!stride.empty()) {
      attributes.insert({{"paddingLower", listOf(window.paddingLower)},
                         {"paddingUpper", listOf(window.paddingUpper)}});
    }
    return t.g->apply("conv",
                      {t.seenAs(t.whole(0), image.shape()), t.seenAs(t.whole(1), filter.shape())},
                      std::move(attributes));
  }

  [[nodiscard]] TensorId inputFrom(const Translation& t) const {
    return t.g->apply("conv_transpose",
                      {t.seenAs(t.whole(0), output.shape()), t.seenAs(t.whole(1), filter.shape())},
                      attributesFor(t, input));
  }

  [[nodiscard]] TensorId filterFrom(const Translation& t, std::size_t ofInput) const {
    return t.g->apply(
        "conv_filter_gradient",
        {t.seenAs(t.whole(ofInput), input.shape()), t.seenAs(t.whole(1 - ofInput), output.shape())},
        attributesFor(t, filter));
  }
};

} // namespace

TensorId dotOf(const Translation& t, const DotDimensions& dimensions) {
  const Count batch = volumeAlong(t.shapeOf(0), dimensions.leftBatch);
  const Count k = volumeAlong(t.shapeOf(0), dimensions.leftContracted);
  requireShapes(k == volumeAlong(t.shapeOf(1), dimensions.rightContracted),
                "the dimensions to contract", t.shapeOf(0).extents, t.shapeOf(1).extents);
  if (batch * k == 0) {
    return t.written(t.result->member(0));
  }
  // A complex product is four real ones, in which each number on the left is a block of 2 by 2.
  const Count parts = t.shapeOf(0).part ? 2 : 1;
  // An algorithm such as dot_bf16_bf16_f32_x3 adds up several products of the numbers' pieces.
  const std::string algorithm = settingOf(t, "algorithm");
  const std::size_t times = std::min(algorithm.find("_x"), algorithm.size());
  const Count depth = parts * k * volumeOf(numbersIn(std::string_view(algorithm).substr(times)));
  const bool isInHalves = depth != parts * k && algorithm.find("bf16") != std::string::npos;
  const auto matrices = [&](std::size_t operand, Count rows, Count columns) {
    const Element own = t.shapeOf(operand).part.value_or((*t.g)[t.whole(operand)].element);
    const Element element = isInHalves ? Element::Bf16 : own;
    return t.seenAs(t.whole(operand),
                    HloShape{element, {batch.value(), rows.value(), columns.value()}});
  };
  Attributes attributes = productAttributes(t);
  const Shape& left = t.shapeOf(0).extents;
  if (!left.empty() && k != 1 &&
      std::ranges::count(dimensions.leftContracted, left.size() - 1) +
              std::ranges::count(dimensions.leftBatch, left.size() - 1) ==
          0) {
    attributes.emplace("transposed", 1);
  }
  return t.g->apply("matmul",
                    {matrices(0, parts * t.shapeOf(0).elements() / batch / k, depth),
                     matrices(1, depth, t.shapeOf(1).elements() / batch / k)},
                    std::move(attributes));
}

TensorId convolutionOf(const Translation& t, ConvolutionPass pass) {
  const std::string_view labels = t.attribute("dim_labels");
  const std::size_t line = labels.find('_');
  const std::size_t arrow = labels.find("->");
  requireOfNode(line < arrow && arrow != std::string_view::npos,
                "it needs 'dim_labels', such as b01f_01io->b01f");
  const HloShape& result = t.result->member(0);
  const bool givesInput = pass == ConvolutionPass::InputGradient;
  const bool givesFilter = pass == ConvolutionPass::FilterGradient;
  const Labelled lhs(givesInput ? result : t.shapeOf(0), labels.substr(0, line), "bf");
  Labelled rhs(givesFilter ? result : t.shapeOf(1), labels.substr(line + 1, arrow - line - 1),
               "oi");
  const Labelled out(pass == ConvolutionPass::Forward ? result : t.shapeOf(givesFilter ? 1 : 0),
                     labels.substr(arrow + 2), "bf");
  const std::size_t rank = lhs.field.size();
  requireOfNode(rhs.field.size() == rank && out.field.size() == rank,
                "its arrays must have one rank");
  Shape stride = windowList(t, "stride", rank);
  Shape holes = windowList(t, "lhs_dilate", rank);
  const Shape dilation = windowList(t, "rhs_dilate", rank);
  // Holes together with a stride are how XLA makes groups of a dimension.
  for (std::size_t dim = 0; dim != rank; ++dim) {
    if (holes[dim] > 1 && stride[dim] > 1) {
      rhs.field[dim] = ceilDiv(rhs.field[dim], holes[dim]).value();
      holes[dim] = stride[dim] = 1;
    }
  }
  const Forward stated{lhs, rhs, out, stride, dilation};
  if (pass != ConvolutionPass::Forward) {
    return givesInput ? stated.inputFrom(t) : stated.filterFrom(t, 0);
  }
  // A filter's gradient is written as a convolution whose window is an image, and whose batch is
  // the channels.
  constexpr Count kLargestUsualFilter = 49;
  const Count taps = volumeOf(rhs.field);
  const HloAttributes& attributes = t.instruction->attributes;
  const bool isOfFilter =
      attributes.number("batch_group_count", 1) > 1 ||
      (attributes.number("feature_group_count", 1) == 1 &&
       (labels.starts_with('f') ? taps * volumeOf(dilation) > volumeOf(out.field)
                                : taps > max(volumeOf(out.field), kLargestUsualFilter) &&
                                      volumeOf(out.field) > 1 && volumeOf(stride) < taps));
  if (isOfFilter) {
    return volumeOf(holes) == 1
               ? Forward{lhs.swapped(), out.swapped(), rhs.swapped(), dilation, stride}.filterFrom(
                     t, 0)
               : Forward{rhs.swapped(), out, lhs.swapped(), holes, stride}.filterFrom(t, 1);
  }
  if (volumeOf(holes) == 1) {
    return stated.outputFrom(t);
  }
  Labelled filter = rhs;
  filter.first = lhs.second;
  filter.second =
      rhs.first / std::max<std::uint64_t>(1, attributes.number("feature_group_count", 1));
  return Forward{out, filter, lhs, holes, dilation}.inputFrom(t);
}

std::optional<Value> translateProduct(const Translation& t, std::string_view opcode) {
  if (opcode == "dot") {
    return t.giving(dotOf(t, {t.numbers("lhs_batch_dims"), t.numbers("lhs_contracting_dims"),
                              t.numbers("rhs_contracting_dims")}));
  }
  if (opcode == "ragged-dot") {
    return t.giving(raggedDot(t));
  }
  return opcode == "convolution"
             ? std::optional(t.giving(convolutionOf(t, ConvolutionPass::Forward)))
             : std::nullopt;
}

} // namespace vcost::model::hlo
