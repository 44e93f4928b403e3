#include "work/attributes.hpp"

#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace vcost::model {

void rejectNode(const std::string& problem) { throw Error(ErrorCode::BadInput, problem); }

std::string listText(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

void requireShapes(bool holds, std::string_view what, const Shape& a, const Shape& b) {
  if (!holds) {
    rejectNode(fmt::format("{} do not agree: {} and {}", what, listText(a), listText(b)));
  }
}

void checkShapeLimits(const Shape& shape) {
  if (shape.size() > kMostDimensions) {
    throw Error(ErrorCode::Limit, fmt::format("a tensor has {} dimensions, and the limit is {}",
                                              shape.size(), kMostDimensions));
  }
  std::int64_t product = 1;
  for (const std::uint64_t extent : shape) {
    if (__builtin_mul_overflow(product, std::max<std::uint64_t>(extent, 1), &product)) {
      throw Error(ErrorCode::Overflow, "the dimensions of a tensor multiply to 2^63 or more");
    }
  }
}

std::size_t dimensionOf(std::int64_t axis, std::size_t rank) {
  const auto all = static_cast<std::int64_t>(rank);
  if (axis < -all || axis >= all) {
    rejectNode(fmt::format("the axis {} is outside a tensor of {} dimensions", axis, rank));
  }
  return static_cast<std::size_t>(axis < 0 ? axis + all : axis);
}

AxisFlags axesIn(const Node& node, std::size_t rank) {
  requireOfNode(node.has("axes"), "the attribute 'axes' is missing");
  AxisFlags isListed(rank);
  for (const std::int64_t axis : node.integers("axes")) {
    requireOfNode(!isListed[dimensionOf(axis, rank)], "an axis is named twice");
    isListed[dimensionOf(axis, rank)] = true;
  }
  return isListed;
}

Shape extentsIn(const Node& node, std::string_view attribute) {
  const Axes& given = node.integers(attribute);
  if (std::ranges::any_of(given, [](std::int64_t extent) { return extent < 0; })) {
    rejectNode(fmt::format("'{}' must not be negative", attribute));
  }
  return {given.begin(), given.end()};
}

Shape extentsIn(const Node& node, std::string_view attribute, std::size_t rank,
                std::uint64_t fallback) {
  Shape extents = extentsIn(node, attribute);
  if (extents.empty()) {
    extents.assign(rank, fallback);
  }
  if (extents.size() != rank || (fallback != 0 && std::ranges::count(extents, 0) != 0)) {
    rejectNode(fmt::format("'{}' is {}, but it must have {} entries of at least {}", attribute,
                           listText(extents), rank, fallback));
  }
  return extents;
}

Element elementIn(const Node& node, std::string_view attribute, Element fallback) {
  if (!node.has(attribute)) {
    return fallback;
  }
  const std::string name = node.text(attribute, "");
  const std::optional<Element> element = parseElement(name);
  if (!element) {
    rejectNode(fmt::format("'{}' is {}, but it must be a type such as f32, bf16 or int8", attribute,
                           inQuotes(name)));
  }
  return element.value_or(fallback);
}

std::size_t choiceIn(const Node& node, std::string_view attribute,
                     std::initializer_list<std::string_view> choices) {
  const std::string text = node.text(attribute, "");
  const auto* found = std::ranges::find(choices, text);
  if (found == choices.end()) {
    rejectNode(fmt::format("'{}' is {}, but it must be one of {}", attribute, inQuotes(text),
                           fmt::join(choices, ", ")));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

std::int64_t integerOf(std::uint64_t count) {
  if (count > std::numeric_limits<std::int64_t>::max()) {
    throw Error(ErrorCode::Overflow, "a size is 2^63 or more");
  }
  return static_cast<std::int64_t>(count);
}

Axes listOf(const Shape& shape) {
  Axes list(shape.size());
  std::ranges::transform(shape, list.begin(), integerOf);
  return list;
}

} // namespace vcost::model
