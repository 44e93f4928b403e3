#pragma once

// The built-in kinds of operation (docs/graphs.md), and what their rules share.

#include "work/attributes.hpp"
#include "work/steps.hpp"

namespace vcost::model::kinds {

/// Null if there is no such kind.
[[nodiscard]] const Operator* find(std::string_view name);
[[nodiscard]] std::vector<std::string> names();

/// `own`, with the rules of `base` where it has none.
[[nodiscard]] Operator completed(Operator own, const Operator* base);

/// The kind that applies this function, or one of those that cost the same.
[[nodiscard]] std::string_view nameOf(work::Op op);
[[nodiscard]] std::size_t arityOf(work::Op op);
/// What an element-wise kind costs; nothing for any other.
[[nodiscard]] std::optional<work::Op> functionNamed(std::string_view name);

using Table = std::vector<Operator>;

void addAttention(Table& table);
void addCollectives(Table& table);
void addElementwise(Table& table);
void addExperts(Table& table);
void addMovements(Table& table);
void addProducts(Table& table);
void addRecurrences(Table& table);
void addReductions(Table& table);
/// To the kinds that are there.
void addGradients(Table& table);

/// What a node of a kind may have.
struct Signature {
  std::size_t leastInputs = 1;
  std::size_t mostInputs = 1;
  /// Separated by spaces.
  std::string_view attributes{};
};

/// The type and the shape of a kind's one result.
struct Typed {
  Element element;
  Shape shape;
};

/// The shape rule that checks the signature, and then calls `infer`.
[[nodiscard]] ShapeRule inferring(Signature signature, std::function<Typed(const Site&)> infer);
[[nodiscard]] Typed likeFirstInput(const Site& site);

[[nodiscard]] Shape broadcastShapes(const Shape& a, const Shape& b);
/// Of each dimension, for a row-major position.
[[nodiscard]] Shape coordinatesOf(std::uint64_t position, const Shape& shape);
/// The way back. `shape` is broadcast to the coordinates.
[[nodiscard]] std::uint64_t positionOf(const Shape& coordinates, const Shape& shape);

/// The last `rank` of the letters of `allRank` dimensions.
[[nodiscard]] std::string lettersOf(std::size_t rank, std::size_t allRank);
/// For inputs that are broadcast to the result.
[[nodiscard]] Indices alignedIndices(const Site& site);
[[nodiscard]] ShardRule always(const Indices& indices);
/// The same, but for a dimension of the result that cannot be split.
[[nodiscard]] Indices without(Indices indices, std::size_t dimension);

} // namespace vcost::model::kinds
