// Rewrites a graph into the work of one device, with the collectives that its splits need.

#include "core/text.hpp"
#include "passes/matching.hpp"
#include "passes/passes.hpp"
#include "passes/split_propagation.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"

#include <fmt/core.h>

#include <map>

namespace vcost::model::passes {
namespace {

/// Shrinks the tensors to one device's share, and reshards where producer and consumer differ.
class Partitioner {
public:
  Partitioner(Rewriter& graph, const std::string& axis, bool isTensorParallel)
      : graph_(&graph), axis_(axis), plan_(propagateSplits(graph, axis, isTensorParallel)) {}

  void run(bool gathersOutputs) {
    Rewriter& graph = *graph_;
    const std::size_t tensors = graph.tensorCount();
    for (TensorId id = 0; id != tensors; ++id) {
      shrink(id);
    }
    std::ranges::for_each(graph.operations(), [&](Operation* each) { sumPartials(*each); });
    std::ranges::for_each(graph.operations(), [&](Operation* each) { reshardInputs(*each); });
    for (TensorId id = 0; gathersOutputs && id != tensors; ++id) {
      const Operation* producer = graph.producer(behindViews(graph, id));
      if (graph.isOutput(id) && splitOf(id) && producer != nullptr && !producer->is("append")) {
        graph.replaceOutput(id, allGather(id, nullptr));
      }
    }
    for (Operation* request : graph.operations()) {
      if (!request->isErased && asksForSplit(*request, axis_)) {
        graph.replaceUses(request->output(), request->input());
        graph.erase(*request);
      }
    }
    graph.commit();
  }

private:
  [[nodiscard]] std::optional<Split> splitOf(TensorId id) const {
    return id < plan_.splits.size() ? plan_.splits[id] : std::nullopt;
  }

  /// Adds this axis to those that split a dimension.
  void mark(TensorId id, std::size_t dimension) {
    std::string& axes = graph_->edit(id).splitBy[dimension];
    axes += (axes.empty() ? "" : "/") + axis_;
  }

  void shrink(TensorId id) {
    if (const std::optional<Split> split = splitOf(id)) {
      Tensor& tensor = graph_->edit(id);
      Shape shape = tensor.extents();
      wholeExtents_[id] = shape[split->dimension];
      shape[split->dimension] = ceilDiv(shape[split->dimension], split->ways).value();
      tensor.shape = std::move(shape);
      mark(id, split->dimension);
      tensor.integers.reset();
      tensor.reals.reset();
    }
  }

  /// Inserts a collective after the producer, charged to the same source. `consumer` may be
  /// null.
  TensorId addCollective(std::string_view kind, TensorId id, const Split& split,
                         Operation* consumer) {
    Operation* producer = graph_->producer(id);
    const bool isMade = producer != nullptr && !producer->is("loop");
    Operation& origin = isMade || consumer == nullptr ? *producer : *consumer;
    Operation& place = isInKernel(origin) ? *origin.parent : origin;
    if (isMade && isInKernel(origin) &&
        (consumer != nullptr
             ? consumer->parent == &place
             : kind != "all-gather" &&
                   std::ranges::count(graph_->consumers(id), &place, &Operation::parent) != 0)) {
      throw Error(
          ErrorCode::BadInput,
          fmt::format(
              "the kernel of {} cannot be split over the axis {}: it would need an {} inside",
              inQuotes(origin.name), inQuotes(axis_), kind),
          "devices");
    }
    const TensorId result = (&origin == producer ? graph_->after(place) : graph_->before(place))
                                .collective(kind, id, axis_, integerOf(split.dimension));
    Operation& collective = *graph_->producer(result);
    collective.sources = origin.sources;
    collective.sources.resize(1);
    if (split.ways != graph_->mesh().at(axis_)) {
      collective.attributes["devices"] = integerOf(split.ways);
      graph_->edit(result).shape = collective.rules->shapes(graph_->site(collective)).front().shape;
    }
    for (const auto& [dimension, axes] : (*graph_)[id].splitBy) {
      if (axes != axis_) {
        graph_->edit(result).splitBy[dimension] =
            axes.substr(0, axes.size() - (axes.ends_with('/' + axis_) ? axis_.size() + 1 : 0));
      }
    }
    return result;
  }

  /// Whether each row goes on only to the device's own experts, which made it.
  [[nodiscard]] bool staysWithExperts(TensorId id) const {
    return !graph_->isOutput(id) &&
           std::ranges::all_of(graph_->consumers(id), [&](const Operation* consumer) {
             return consumer->is(Trait::Elementwise) || consumer->is("slice")
                        ? staysWithExperts(consumer->output())
                        : splitsExperts(*consumer, plan_.placements[consumer->position]);
           });
  }

  void sumPartials(Operation& operation) {
    const std::optional<Placement>& placement = plan_.placements[operation.position];
    if (!placement || placement->partials == 1) {
      return;
    }
    if (splitsExperts(operation, placement)) {
      operation.attributes.emplace(
          "experts", integerOf(graph_->shapeOf(operation.input(1))[0] * placement->partials));
      if (staysWithExperts(operation.output())) {
        return;
      }
    }
    TensorId partial = operation.output();
    // A token's results are summed before any device sends them.
    if (const Operation* next = graph_->soleConsumer(partial);
        next != nullptr && next->is("combine")) {
      partial = next->output();
    }
    // If all that need the sum take the same share of it, each device needs to finish only that.
    const std::optional<Split> share = plan_.demandOn(*graph_, partial);
    const bool scatters = share && share->ways == placement->partials && divides(*share, partial);
    const TensorId sum = addCollective(scatters ? "reduce-scatter" : "all-reduce", partial,
                                       scatters ? *share : Split{0, placement->partials}, nullptr);
    if (scatters) {
      plan_.splits.resize(sum + 1);
      plan_.splits[sum] = share;
      mark(sum, share->dimension);
    }
    graph_->replaceUses(partial, sum);
  }

  [[nodiscard]] bool divides(const Split& split, TensorId id) const {
    return graph_->shapeOf(id)[split.dimension] % split.ways == 0;
  }

  /// An all-to-all from one even split to another; nothing if either is uneven.
  std::optional<TensorId> allToAll(TensorId id, const Split& needed, Operation& consumer) {
    const Split own = splitOf(id).value_or(Split());
    if (!splitOf(id) || own.ways != needed.ways || !divides(needed, id) ||
        wholeExtents_.at(id) % own.ways != 0) {
      return std::nullopt;
    }
    Shape shape = graph_->shapeOf(id);
    shape[own.dimension] *= own.ways;
    shape[needed.dimension] /= own.ways;
    const TensorId sent = addCollective("all-to-all", id, own, &consumer);
    const TensorId result = graph_->reshape(sent, shape);
    graph_->edit(result).splitBy = (*graph_)[sent].splitBy;
    mark(result, needed.dimension);
    return result;
  }

  TensorId part(TensorId id, std::size_t dimension, std::uint64_t length) {
    const TensorId result = graph_->slice(id, integerOf(dimension), 0, length);
    graph_->producer(result)->attributes["view"] = 1;
    graph_->edit(result).splitBy = (*graph_)[id].splitBy;
    return result;
  }

  TensorId allGather(TensorId id, Operation* consumer) {
    if (const auto known = gathered_.find(id); known != gathered_.end()) {
      return known->second;
    }
    const Split split = splitOf(id).value_or(Split());
    TensorId whole = addCollective("all-gather", id, split, consumer);
    if (graph_->shapeOf(whole)[split.dimension] != wholeExtents_.at(id)) { // It was padded.
      whole = part(whole, split.dimension, wholeExtents_.at(id));
    }
    return gathered_[id] = whole;
  }

  void reshardInputs(Operation& operation) {
    const std::optional<Placement>& placement = plan_.placements[operation.position];
    if (!placement) {
      graph_->erase(operation);
      return;
    }
    for (std::size_t index = 0; index != placement->inputs.size(); ++index) {
      const std::optional<Split> needed = placement->inputs[index];
      if (!operation.inputs[index] || splitOf(operation.input(index)) == needed) {
        continue;
      }
      TensorId id = operation.input(index);
      if (const std::optional<TensorId> sent =
              needed ? allToAll(id, *needed, operation) : std::nullopt) {
        graph_->setInput(operation, index, sent);
        continue;
      }
      id = splitOf(id) ? allGather(id, &operation) : id;
      if (needed) { // A device takes its own share of what all have.
        graph_->before(operation);
        id = part(id, needed->dimension,
                  ceilDiv(graph_->shapeOf(id)[needed->dimension], needed->ways).value());
        mark(id, needed->dimension);
      }
      graph_->setInput(operation, index, id);
    }
    if (!placement->outputs.empty() && placement->outputs.front()) {
      updateShapeAttributes(operation, placement->outputs.front().value_or(Split()));
    }
  }

  /// Updates the attributes that state the result's shape.
  void updateShapeAttributes(Operation& operation, const Split& split) const {
    if (!operation.has("shape") || operation.opset != 0) {
      return;
    }
    const Shape& shape = graph_->shapeOf(operation.output());
    operation.attributes["shape"] = listOf(shape);
    if (operation.has("starts")) {
      Shape starts = extentsIn(operation, "starts");
      starts[split.dimension] /= split.ways;
      operation.attributes["starts"] = listOf(starts);
    }
  }

  Rewriter* graph_;
  std::string axis_;
  ShardingPlan plan_;
  std::map<TensorId, std::uint64_t> wholeExtents_;
  std::map<TensorId, TensorId> gathered_;
};

/// The gathered form of each tensor, in each loop.
using Wholes = std::map<std::pair<TensorId, const Operation*>, TensorId>;

/// Gathers the operands of an operation that cannot work on a share of the tokens.
void askForAllTokens(Rewriter& graph, Operation& operation, const Placement& placement,
                     const std::string& axis, Wholes& wholes) {
  const bool takesRows = operation.is(Trait::Elementwise) || operation.is("combine") ||
                         operation.op.ends_with("_norm") || operation.is("loop") ||
                         operation.is("yield");
  for (std::size_t index = 0; !takesRows && index != operation.inputs.size(); ++index) {
    if (const std::optional<TensorId> id = operation.inputs[index];
        id && !graph[*id].constant && !graph[*id].state && graph[*id].shape &&
        !placement.inputs[index]) {
      const auto [whole, isNew] = wholes.try_emplace({*id, operation.parent});
      whole->second = isNew ? graph.before(operation).unshard(*id, axis) : whole->second;
      graph.setInput(operation, index, whole->second);
    }
  }
}

/// Sequence parallelism: each all-reduce becomes a reduce-scatter over the tokens, which are
/// gathered again for the next product.
void askForSplitSequence(Rewriter& graph, const std::string& axis) {
  const ShardingPlan plain = propagateSplits(graph, axis, true);
  const std::uint64_t devices = graph.mesh().at(axis);
  bool isAsked = false;
  std::uint64_t undivided = 0;
  const auto ask = [&](Operation& summed) {
    const Shape& shape = graph.shapeOf(summed.output());
    const std::uint64_t tokens = shape.size() > 1 ? shape[shape.size() - 2] : 1;
    if (!isInKernel(summed) && tokens % devices == 0) {
      graph.replaceUses(summed.output(), graph.after(summed).shard(summed.output(), -2, axis));
      isAsked = true;
    } else if (!isInKernel(summed)) {
      undivided = std::max(undivided, tokens);
    }
  };
  Wholes wholes;
  for (Operation* operation : graph.operations()) {
    const std::optional<Placement>& placement = plain.placements[operation->position];
    if (placement && placement->partials != 1) {
      Operation* next = graph.soleConsumer(operation->output());
      ask(next != nullptr && next->is("combine") ? *next : *operation);
    }
    if (placement) {
      askForAllTokens(graph, *operation, *placement, axis, wholes);
    }
  }
  if (!isAsked && undivided != 0) {
    throw Error(
        ErrorCode::BadInput,
        Message{Hint{"sequenceParallel"},
                fmt::format(" cannot split {} tokens over {} devices evenly", undivided, devices)},
        "sequenceParallel");
  }
  graph.commit();
}

} // namespace

bool shard(Rewriter& graph, const std::string& axis) {
  const bool isAsked = graph.mesh().at(axis) != 1 &&
                       std::ranges::any_of(graph.operations(), [&](const Operation* o) {
                         return asksForSplit(*o, axis);
                       });
  if (isAsked) {
    Partitioner(graph, axis, false).run(false);
  }
  return isAsked;
}

void shardTensorParallel(Rewriter& graph, const std::string& axis, TensorParallelism how) {
  if (how.splitsSequence) {
    askForSplitSequence(graph, axis);
  }
  Partitioner(graph, axis, true).run(how.gathersOutputs);
}

} // namespace vcost::model::passes
