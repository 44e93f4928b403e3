// Operators whose every result follows from the elements of several tensors at its own place.

#include "frontends/onnx/operators/table.hpp"

namespace vcost::model::operators {
namespace {

TensorId combined(const Expansion& e, std::string_view function) {
  if (e.flag("broadcast") && e.has("axis")) { // Before opset 7, along any axes.
    return e.with(function, e.id(), 1);
  }
  TensorId result = e.id();
  for (std::size_t index = 1; index < e.node().inputs.size(); ++index) {
    result = e.b.map(function, {result, e.id(index)});
  }
  return result;
}

TensorIds mean(const Expansion& e) {
  return {e.map("multiply", combined(e, "add"), 1 / static_cast<double>(e.node().inputs.size()))};
}

/// Each bound is optional, and is an attribute before opset 11.
TensorIds clip(const Expansion& e) {
  const auto bounded = [&](std::string_view function, TensorId x, std::size_t input,
                           std::string_view attribute) {
    return e.has(attribute) ? e.map(function, x, e.node().real(attribute, 0))
                            : e.with(function, x, input);
  };
  return {bounded("minimum", bounded("maximum", e.id(), 1, "min"), 2, "max")};
}

TensorIds prelu(const Expansion& e) {
  const TensorId below = e.with("multiply", e.map("minimum", e.id(), 0), 1);
  return {e.b.map("add", {below, e.b.map("relu", {e.id()})})};
}

TensorIds where(const Expansion& e) { return {e.b.map("select", e.node().inputs)}; }

TensorIds cast(const Expansion& e) { return {e.b.cast(e.id(), e.site.output().element)}; }

TensorIds triangle(const Expansion& e) {
  const Shape& shape = e.site.input().extents(2);
  const TensorId rows = e.with("add", e.b.iota({shape[shape.size() - 2], 1}, 0), 1);
  const bool isUpper = e.node().integer("upper", 1) != 0;
  const TensorId kept =
      e.b.map(isUpper ? "less_equal" : "greater_equal", {rows, e.b.iota({shape.back()}, 0)});
  return {e.b.map("select", {kept, e.id(), e.b.constant(0, e.input(0).element)})};
}

TensorIds biasAdd(const Expansion& e) { return {e.with("add", e.with("add", e.id(), 1), 2)}; }

/// The bias goes on both halves, and then one gates the other.
TensorIds biasSplitGelu(const Expansion& e) {
  const TensorId both = e.with("add", e.id(), 1);
  const std::size_t last = e.b.shapeOf(both).size() - 1;
  const Count half = e.resultShape().back();
  const TensorId gate = e.b.map("gelu", {e.viewOfPart(both, last, half, half)});
  return {e.b.map("multiply", {e.viewOfPart(both, last, 0, half), gate})};
}

} // namespace

void addElementwise(Table& table) {
  const auto add = [&](std::string_view names, std::size_t inputs, shapes::Rule* infer,
                       std::string_view function) {
    table.add(names, inputs, infer,
              [function](const Expansion& e) { return TensorIds{combined(e, function)}; });
  };
  add("Add", 2, shapes::combination, "add");
  add("BitShift", 2, shapes::combination, "shift");
  add("BitwiseAnd BitwiseOr BitwiseXor", 2, shapes::combination, "bitwise");
  add("Div", 2, shapes::combination, "divide");
  add("Max", 1, shapes::combination, "maximum");
  add("Min", 1, shapes::combination, "minimum");
  add("Mod", 2, shapes::combination, "remainder");
  add("Mul", 2, shapes::combination, "multiply");
  add("Pow", 2, shapes::combination, "power");
  add("Sub", 2, shapes::combination, "subtract");
  add("Sum", 1, shapes::combination, "add");
  const auto comparison = shapes::typed<shapes::Boolean, shapes::combination>;
  add("And", 2, comparison, "and");
  add("Equal", 2, comparison, "equal");
  add("Greater", 2, comparison, "greater");
  add("GreaterOrEqual", 2, comparison, "greater_equal");
  add("Less", 2, comparison, "less");
  add("LessOrEqual", 2, comparison, "less_equal");
  add("Or", 2, comparison, "or");
  add("Xor", 2, comparison, "xor");
  table.add("Cast", 1, shapes::cast, cast);
  table.add("CastLike", 2, shapes::typedLike<1, shapes::identity>, cast);
  table.add("Clip", 1, shapes::clip, clip);
  table.add("Mean", 1, shapes::combination, mean);
  table.add("PRelu", 2, shapes::keepShape, prelu);
  table.add("Trilu com.microsoft.Trilu", 1, shapes::keepShapeOfRankTwo, triangle);
  table.add("Where", 3, shapes::where, where);
  table.add("com.microsoft.BiasAdd", 3, shapes::keepShape, biasAdd);
  table.add("com.microsoft.BiasSplitGelu", 2, shapes::gate, biasSplitGelu);
}

} // namespace vcost::model::operators
