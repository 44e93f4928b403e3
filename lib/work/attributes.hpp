#pragma once

// Reading the attributes of a node. Each throws BadInput for one that makes no sense.

#include "vcost/work/builder.hpp"

#include <boost/container/static_vector.hpp>

#include <initializer_list>

namespace vcost::model {

inline constexpr std::size_t kMostDimensions = 32;
/// One for each dimension.
using AxisFlags = boost::container::static_vector<bool, kMostDimensions>;

[[noreturn]] void rejectNode(const std::string& problem);
inline void requireOfNode(bool holds, std::string_view problem) {
  if (!holds) {
    rejectNode(std::string(problem));
  }
}
/// Rejects with "`what` do not agree: [..] and [..]" unless `holds`.
void requireShapes(bool holds, std::string_view what, const Shape& a, const Shape& b);
/// "[2,3]"
[[nodiscard]] std::string listText(const Shape& shape);
/// Throws Limit or Overflow for too many dimensions or elements.
void checkShapeLimits(const Shape& shape);

/// A dimension that may count from the last, as an index.
[[nodiscard]] std::size_t dimensionOf(std::int64_t axis, std::size_t rank);
/// For each dimension, whether the attribute "axes" lists it.
[[nodiscard]] AxisFlags axesIn(const Node& node, std::size_t rank);
[[nodiscard]] Shape extentsIn(const Node& node, std::string_view attribute);
/// With an entry for each of `rank` dimensions, which is `fallback` if the attribute is absent.
[[nodiscard]] Shape extentsIn(const Node& node, std::string_view attribute, std::size_t rank,
                              std::uint64_t fallback);
[[nodiscard]] Element elementIn(const Node& node, std::string_view attribute, Element fallback);
/// Where the attribute's text stands among `choices`.
[[nodiscard]] std::size_t choiceIn(const Node& node, std::string_view attribute,
                                   std::initializer_list<std::string_view> choices);

/// For writing attributes.
[[nodiscard]] Axes listOf(const Shape& shape);
[[nodiscard]] inline Attribute attributeOf(Element element) {
  return std::string(spelling(element));
}
[[nodiscard]] std::int64_t integerOf(std::uint64_t count);

} // namespace vcost::model
