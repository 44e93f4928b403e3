#pragma once

// The one form of a network between front ends and machines. It knows no file format.

#include "vcost/element.hpp"
#include "vcost/lowering.hpp"
#include "vcost/model.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::model {

/// An index into WorkGraph::tensors.
enum class DataId : std::uint32_t {};
/// An index into WorkGraph::sources.
enum class SourceId : std::uint32_t {};

struct WorkTensor {
  Element element = Element::F32;
  /// Nothing if the front end could not tell.
  std::optional<Shape> shape{};
  bool constant = false;
  /// The constants from which this one is computed before the network runs. One with none is
  /// stored.
  std::vector<DataId> madeFrom{};

  /// These are zero if the shape is unknown.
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
  Cast,
  Quantise,   ///< To a narrow type, with a scale.
  Dequantise, ///< Back again.
};

/// Operations that run in turn. What passes between them is no tensor of the graph.
struct WorkStep {
  /// None if the work is unknown. A lone work::View makes the first tensor written a name for the
  /// first one read.
  Work operations{};
  /// Of a product, the two operands come first.
  std::vector<DataId> reads{};
  std::vector<DataId> writes{};
  /// The first is charged with the cost.
  std::vector<SourceId> sources{};
  Count runs = 1;
  Role role = Role::Other;

  [[nodiscard]] bool isView() const;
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

  /// Leaves `step` with nothing to do but to rename its first operand.
  void makeView(WorkStep& step, const std::string& reason);
};

} // namespace vcost::model
