#pragma once

// One instruction on its way into the graph.

#include "frontends/hlo/module.hpp"
#include "vcost/work/graph.hpp"
#include "work/attributes.hpp"

namespace vcost::model::hlo {

/// What an instruction gives. An array's tensor may be smaller than its shape, and is then
/// broadcast as in NumPy, so that element-wise work never sees a broadcast.
struct Value {
  TensorId id = 0;
  std::vector<Value> members{};
  std::optional<double> number{}; ///< Of a scalar that is known.
  bool isView = false;            ///< Inside a fusion, whether nothing has written it.
  bool isArgument = false;        ///< Of the module.
  bool isBorrowed = false;        ///< Whether it is an argument that must not be overwritten.
};

/// Calls `visit` with each array of a value, and its shape.
template <typename Visit>
void forEachArray(Value& value, const HloShape& shape, const Visit& visit) {
  requireOfNode(value.members.size() == shape.members.size(),
                "a value does not have the shape that is stated");
  if (!shape.isTuple) {
    visit(value, shape);
  }
  for (std::size_t at = 0; at != shape.members.size(); ++at) {
    forEachArray(value.members[at], shape.members[at], visit);
  }
}

[[nodiscard]] Value constantOf(Graph& g, const HloShape& shape, std::optional<double> number = {});
/// A value's tensor, cast and broadcast to all of its shape.
[[nodiscard]] TensorId filled(Graph& g, TensorId id, const HloShape& shape);

inline constexpr std::string_view kDeviceAxis = "devices";

struct Translation {
  [[nodiscard]] std::string_view attribute(std::string_view key) const {
    return instruction->attributes[key];
  }
  [[nodiscard]] Shape numbers(std::string_view key) const { return numbersIn(attribute(key)); }
  [[nodiscard]] std::size_t operands() const { return instruction->operands.size(); }
  /// These throw BadInput if there is no such operand.
  [[nodiscard]] const Value& value(std::size_t operand) const;
  [[nodiscard]] const HloShape& shapeOf(std::size_t operand) const;
  /// The operand's tensor, with all of its shape.
  [[nodiscard]] TensorId whole(std::size_t operand) const;
  /// The same memory, seen in another shape, of any size.
  [[nodiscard]] TensorId seenAs(TensorId id, const Shape& extents) const;
  [[nodiscard]] TensorId seenAs(TensorId id, const HloShape& wanted) const;
  /// A tensor that is written from these, or from nothing.
  [[nodiscard]] TensorId written(const HloShape& wanted, TensorIds sources = {}) const;
  /// A movement, which inside a fusion only changes where elements are read.
  [[nodiscard]] Value moved(std::string_view kind, TensorIds inputs, Attributes attributes) const;
  /// The instruction's value, whose first array is `first`. Any others are views of it.
  [[nodiscard]] Value giving(TensorId first) const;
  /// The same, but the others are written too.
  [[nodiscard]] Value givingAll(TensorId first) const;

  Graph* g;
  const Module* module;
  const Computation* computation;
  const Instruction* instruction;
  const std::vector<Value>* values;
  /// The instruction's, or for the start of an asynchronous one, that of its end.
  const HloShape* result;
  bool isInFusion;
};

[[nodiscard]] std::vector<Value> operandsOf(const Translation& t);

/// These give nothing for an instruction that is not theirs.
[[nodiscard]] std::optional<Value> translateElementwise(const Translation& t);
[[nodiscard]] std::optional<Value> translateArray(const Translation& t, std::string_view opcode);
[[nodiscard]] std::optional<Value> translateProduct(const Translation& t, std::string_view opcode);

[[nodiscard]] Value translateCustomCall(const Translation& t);
/// An unmodelled operation, unless a module has added an operator of this name.
[[nodiscard]] Value translateUnknown(const Translation& t, std::string_view op);
/// A collective, or the end of an asynchronous instruction. In a compiled module it starts only
/// after the work before it, and the work after its end waits for it.
[[nodiscard]] Value translateCollective(const Translation& t, std::string_view op, bool isCompiled,
                                        bool isAsync);

/// With the dimensions that `batch` and `contracted` list of each operand.
struct DotDimensions {
  Shape leftBatch;
  Shape leftContracted;
  Shape rightContracted;
};
[[nodiscard]] TensorId dotOf(const Translation& t, const DotDimensions& dimensions);

enum class ConvolutionPass : std::uint8_t { Forward, InputGradient, FilterGradient };
/// A library's gradients have the window and the labels of their forward pass.
[[nodiscard]] TensorId convolutionOf(const Translation& t, ConvolutionPass pass);

/// Crops `field` and pads `window` so that the kernel gives an output of the extents `places`.
void fitWindow(Shape& field, const Shape& kernel, const Shape& places, Window& window);
/// A list of the instruction's window, such as "stride", with ones if it is left out.
[[nodiscard]] Shape windowList(const Translation& t, std::string_view key, std::size_t rank);

[[nodiscard]] bool isCollective(std::string_view opcode);

} // namespace vcost::model::hlo
