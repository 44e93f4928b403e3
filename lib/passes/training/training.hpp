#pragma once

// The passes that make a step of training of a forward pass, in the order in which they run. They
// follow sharding, so they see the work of one device.

#include "vcost/model.hpp"
#include "vcost/work/rewriter.hpp"

#include <algorithm>
#include <vector>

namespace vcost::model::passes {

/// What a tensor is for. An operation has the role of its result.
enum class Role : std::uint8_t {
  Forward,
  Attention, ///< A part of the forward pass that stands for an attention.
  Logits,    ///< The graph's outputs, and what the loss makes of them.
  Recomputed,
  Backward,
  Buffer,    ///< Weights or their gradients, which are no activations.
  OnceAStep, ///< The same, in an exchange that the other micro-batches do without.
};

/// Weights that are trained, at one of their uses.
struct Parameter {
  TensorId weights = 0;
  Count elements = 0; ///< Over all the iterations that have their own.
  std::size_t source = 0;
  /// Top-level operations: the one that holds the use, and the last one of its gradient.
  Operation* forward = nullptr;
  Operation* backward = nullptr;
  bool isOfIteration = false;
  /// The graph's own axis over which the data is split and they are not, if there is one.
  std::string replicatedOver{};
};

/// The options of the training passes, and the state that they share.
struct TrainingStep {
  Training options;
  const Runtime* runtime = nullptr;
  /// Whether a gradient must be added to those of earlier micro-batches.
  bool accumulates = false;
  /// The layer that pays for the loss, and whether that is a cross-entropy.
  std::size_t loss = 0;
  bool hasCrossEntropy = false;

  std::vector<Role> roles{};
  /// From the last use to the first.
  std::vector<Parameter> parameters{};
  /// The devices over which the option `shard` divides.
  Count sharers = 1;

  [[nodiscard]] Role roleOf(TensorId id) const {
    return id < roles.size() ? roles[id] : Role::Backward;
  }
  /// Nothing if it has no result.
  [[nodiscard]] std::optional<Role> roleOf(const Node& node) const {
    const auto found = std::ranges::find_if(node.outputs, &std::optional<TensorId>::has_value);
    return found == node.outputs.end() ? std::nullopt : std::optional(roleOf(found->value_or(0)));
  }
  /// Gives this role to the tensors that have none yet.
  void assign(const Rewriter& graph, Role role) { roles.resize(graph.tensorCount(), role); }
  [[nodiscard]] Element gradientType(Element weights) const {
    return runtime->hasFloatGradients ? Element::F32 : weights;
  }
};

/// Has the products with weights multiply in `element`, though those stay as wide as they are. In a
/// graph with loops, those outside them are spared, as a language model's head is.
void multiplyNarrow(Rewriter& graph, Element element);

/// Gives batch normalisations their statistics and poolings their indices, spells attention out
/// unless the runtime fuses it, and has arithmetic on trained weights run in each pass.
void prepareForward(Rewriter& graph, TrainingStep& step);

/// For each operation, by position, the first of those that are recomputed with it, if it is.
[[nodiscard]] std::vector<std::optional<std::size_t>>
recomputedRuns(const Rewriter& graph, const TrainingStep& step, std::span<const Layer> layers);

/// Adds the loss, and the gradients of all weights. An operation with no rule gets one of the kind
/// kNoGradient, which has no work.
void addBackward(Rewriter& graph, TrainingStep& step, std::span<const Layer> layers);

/// Rematerialises in the backward pass what is cheaper to recompute than to save.
void remakeCheapValues(Rewriter& graph, TrainingStep& step);

/// Adds the exchanges of gradients and weights: along the graph's own axes that split the data, and
/// for several `replicas` along a new one, "data".
void exchangeAmongReplicas(Rewriter& graph, TrainingStep& step, std::uint64_t replicas);

/// The weights that a constant is made of. There are none in a scalar, in quantised weights, or in
/// a table of angles or a mask that is larger than what it is computed from.
[[nodiscard]] std::vector<TensorId> weightsIn(const Rewriter& graph, TensorId constant);

/// A copy of a node, with new results.
[[nodiscard]] Node cloneOf(Rewriter& graph, const Node& node);

} // namespace vcost::model::passes
