#pragma once

// The groups of standard lowerings, and what they share.

#include "vcost/lowering.hpp"

#include <initializer_list>

namespace vcost::model::lowering {

void addProducts(Lowerings& table);
void addEinsum(Lowerings& table);
void addElementwise(Lowerings& table);
void addReductions(Lowerings& table);
void addMovements(Lowerings& table);

void addEach(Lowerings& table, std::initializer_list<const char*> ops, const Lowering& lowering);

/// Throws BadInput unless the shape is known and has at least `leastRank` dimensions.
[[nodiscard]] const Shape& extentsOf(const Tensor& tensor, std::size_t leastRank = 0);

/// The elements in the dimensions from `first` on.
[[nodiscard]] Count volumeFrom(const Shape& shape, std::size_t first);

/// The attribute "axis" of the first input, counted from the front.
[[nodiscard]] std::size_t axisAt(const Site& site, std::int64_t fallback);

/// An attribute that lists extents, none of which may be negative.
[[nodiscard]] Shape extentsIn(const Node& node, std::string_view attribute);

/// A pass over the first output, whose second operand, if it has one, is already in place.
[[nodiscard]] work::Map passOver(const Site& site, work::Op op, Count operand = 1);

/// A pass over the first output that combines it with another tensor.
[[nodiscard]] work::Map passWith(const Site& site, work::Op op, const Tensor& operand);

} // namespace vcost::model::lowering
