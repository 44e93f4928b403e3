#pragma once

// The groups of standard lowerings, and what they share.

#include "frontends/onnx/shapes/layouts.hpp"
#include "vcost/lowering.hpp"

namespace vcost::model::lowering {

void addAttention(Lowerings& table);
void addEinsum(Lowerings& table);
void addElementwise(Lowerings& table);
void addExperts(Lowerings& table);
void addFunctions(Lowerings& table);
void addMovements(Lowerings& table);
void addNormalisations(Lowerings& table);
void addProducts(Lowerings& table);
void addRecurrent(Lowerings& table);
void addReductions(Lowerings& table);
void addSampling(Lowerings& table);
/// These build on the others.
void addQuantised(Lowerings& table);

/// `operators` are separated by spaces.
void addEach(Lowerings& table, std::string_view operators, const Lowering& lowering);

[[nodiscard]] Work operator+(Work first, const Work& then);

[[nodiscard]] shapes::Inputs inputsAt(const Site& site);

/// The shape of an image as [batch, channels, ...], even if the node has its channels last.
[[nodiscard]] Shape imageShape(const Site& site, const Tensor& image);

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

/// The addition of an input to the first output; nothing if that input is left out.
[[nodiscard]] Work adding(const Site& site, std::size_t input);

/// The passes of a function of one tensor, named as its operator is but in any letter case.
[[nodiscard]] Work functionWork(std::string_view name, Type type, Count elements);
/// The function that the attribute "activation" names, if any, on the first output.
[[nodiscard]] Work activationAt(const Site& site);

[[nodiscard]] work::Product matmulProduct(Type type, Count groups, Count m, Count k, Count n);

/// The product of a matmul or a convolution, of any spelling, without its bias.
[[nodiscard]] Work matmulAt(const Site& site);
[[nodiscard]] Work convolutionAt(const Site& site);

/// From real numbers to a narrow type, with so many scales.
[[nodiscard]] Work quantising(Type real, Type narrow, Count elements, Count scales = 1);
/// To bytes, with a scale that is found from the extremes.
[[nodiscard]] Work quantisingDynamically(Type real, Count elements);
/// From a narrow type to real numbers.
[[nodiscard]] Work dequantising(Type narrow, Type real, Count elements, Count scales = 1);

/// The reduction of the first input to so many results.
[[nodiscard]] work::Reduce reduceTo(const Site& site, work::Reduce::Kind kind, Count results);

} // namespace vcost::model::lowering
