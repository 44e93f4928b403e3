#pragma once

// One instruction on its way into the graph.

#include "frontends/hlo/module.hpp"
#include "vcost/work/graph.hpp"

namespace vcost::model::hlo {

/// What an instruction gives. An array's tensor may be smaller than its shape, and is then
/// broadcast as in NumPy, so that element-wise work never sees a broadcast.
struct Value {
  TensorId id = 0;
  std::vector<Value> members{};
  std::optional<double> number{}; ///< Of a scalar that is known.
  bool isView = false;            ///< Inside a fusion, whether nothing has written it.
  bool isBorrowed = false;        ///< Whether it is an argument that must not be overwritten.
};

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
  /// The instruction's value, whose first array is `first`. Any others take no work.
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

/// These give nothing for an instruction that is not theirs.
[[nodiscard]] std::optional<Value> translateElementwise(const Translation& t);
[[nodiscard]] std::optional<Value> translateArray(const Translation& t, std::string_view opcode);
[[nodiscard]] std::optional<Value> translateProduct(const Translation& t, std::string_view opcode);
[[nodiscard]] std::optional<Value> translateLibraryCall(const Translation& t,
                                                        std::string_view target);
/// If it is `inOrder`, it starts only after the work before it.
[[nodiscard]] std::optional<Value> translateCollective(const Translation& t,
                                                       std::string_view opcode, bool inOrder);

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

/// The field and the padding with which a window gives `places`, from a field of at most that size.
void fitWindow(Shape& field, const Shape& kernel, const Shape& places, Window& window);
/// A list of the instruction's window, such as "stride", with ones if it is left out.
[[nodiscard]] Shape windowList(const Translation& t, std::string_view key, std::size_t rank);

/// The devices of each of its groups, and of all of them; zeros if it does not say.
[[nodiscard]] std::pair<std::uint64_t, std::uint64_t> groupsOf(const Instruction& instruction);
[[nodiscard]] bool isCollective(std::string_view opcode);

} // namespace vcost::model::hlo
