#pragma once

// The one form of a network between front ends and machines. It knows no file format.

#include "vcost/element.hpp"
#include "vcost/lowering.hpp"
#include "vcost/model.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::model {

/// An index into WorkGraph::tensors.
enum class DataId : std::uint32_t {};
/// An index into WorkGraph::sources.
enum class SourceId : std::uint32_t {};

/// The types that a caller wants in place of a network's own.
struct Precision {
  /// Of every floating-point tensor.
  std::optional<Element> tensors{};
  std::optional<Element> products{};
};

struct WorkTensor {
  Element element = Element::F32;
  /// Nothing if the front end could not tell.
  std::optional<Shape> shape{};
  bool constant = false;
  /// The constants from which this one is computed before the network runs. One with none is
  /// stored.
  std::vector<DataId> madeFrom{};

  /// The tensor whose memory this one is a view of.
  std::optional<DataId> viewOf{};
  /// Whether it is keys or values that stay from one run to the next.
  bool isCache = false;
  /// Whether it comes from a mask that hides each position's future.
  bool isCausal = false;
  /// Over how many devices it is split.
  Count shards = 1;
  /// Of a weight or a cache in a repeated block: how many the repeats have together.
  Count copies = 1;

  /// On one device, of one copy. These are zero if the shape is unknown.
  [[nodiscard]] Count elements() const;
  [[nodiscard]] Count bytes() const;
};

/// What a step means to its neighbours, where its operations do not say.
enum class Role : std::uint8_t {
  Other,
  Convolution,
  ChannelAffine, ///< A scale and a shift for each channel, as a trained batch normalisation is.
  Reorder,       ///< The same elements in another order.
  Broadcast,     ///< Its first operand, repeated.
  Join,          ///< Its operands, side by side.
  Slice,         ///< Parts of its first operand.
  Append,        ///< A write to the end of a cache.
  Cast,
  Quantise,   ///< To a narrow type, with a scale.
  Dequantise, ///< Back again.
  Routing,    ///< A product that chooses experts, which every device must know.
};

/// Operations that run in turn. What passes between them is no tensor of the graph.
struct WorkStep {
  /// None if the work is unknown.
  Work operations{};
  /// Of a product, the two operands come first.
  std::vector<DataId> reads{};
  std::vector<DataId> writes{};
  /// The first is charged with the cost.
  std::vector<SourceId> sources{};
  Count runs = 1;
  Role role = Role::Other;

  /// The type in which its products multiply, if that is not their first operand's.
  std::optional<Element> productElement{};

  /// Whether a pass has taken it out of the graph.
  [[nodiscard]] bool isGone() const { return sources.empty(); }
};

/// Steps are in an order in which they can run.
struct WorkGraph {
  std::vector<WorkTensor> tensors{};
  std::vector<WorkStep> steps{};
  std::vector<DataId> outputs{};
  /// A line of the report for each node of the source, with all that is known before pricing.
  std::vector<Layer> sources{};
  std::vector<std::string> warnings{};

  WorkTensor& operator[](DataId id) { return tensors.at(static_cast<std::size_t>(id)); }
  const WorkTensor& operator[](DataId id) const { return tensors.at(static_cast<std::size_t>(id)); }
  Layer& operator[](SourceId id) { return sources.at(static_cast<std::size_t>(id)); }
  const Layer& operator[](SourceId id) const { return sources.at(static_cast<std::size_t>(id)); }

  DataId add(WorkTensor tensor);
  SourceId add(Layer source);

  /// The tensor that owns the memory of this one.
  [[nodiscard]] DataId rootOf(DataId id) const;
  /// The bytes that reading a tensor touches: no more than its owner has.
  [[nodiscard]] Count bytesRead(DataId id) const;

  /// Takes a step out of the graph, and says why its sources are free.
  void remove(WorkStep& step, const std::string& reason);
  /// The same, and what it wrote becomes a view of what it read.
  void dissolve(WorkStep& step, const std::string& reason);
  /// Takes `leaver` out, and has `heir` stand for its sources too.
  static void bequeath(WorkStep& leaver, WorkStep& heir);
  /// Notes that the sources of a step spell out this operator.
  void recognise(const WorkStep& step, std::string_view op);
  /// Forgets the steps that are gone. A pass ends with this.
  void sweep();
};

/// The true type of a step's first operand, where an operation has only the nearest `Type` to it.
[[nodiscard]] Element operandElementOf(const WorkGraph& graph, const WorkStep& step, Type type);
/// The type in which a product of the step is meant to multiply.
[[nodiscard]] Element productElementOf(const WorkGraph& graph, const WorkStep& step, Type type);

} // namespace vcost::model
