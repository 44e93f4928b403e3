// A split starts where the graph asks for one or, in tensor parallelism, at attention's heads and a
// product's weights. It follows each operation's rule forwards, and back into weights, states and
// inputs. Where a consumer cannot take it, the devices exchange parts; partial sums are added up.

#include "core/text.hpp"
#include "passes/matching.hpp"
#include "passes/passes.hpp"
#include "passes/splits.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"
#include "work/tasks.hpp"

#include <fmt/core.h>

#include <map>
#include <ranges>

namespace vcost::model::passes {
namespace {

bool asksForSplit(const Operation& operation, const std::string& axis) {
  return (operation.is("shard") || operation.is("unshard")) && operation.text("axis", "") == axis;
}

bool splitsExperts(const Operation& operation, const std::optional<Placement>& placement) {
  return operation.is("expert_matmul") && placement && placement->inputs[1] &&
         placement->inputs[1].value_or(Split()).dimension == 0;
}

/// Decides how each tensor is split, and edits nothing.
class SplitChooser {
public:
  SplitChooser(const Rewriter& graph, const std::string& axis, bool choosesItself)
      : splits(graph.tensorCount()), placements(graph.operations().size()), graph_(&graph),
        axis_(axis), devices_(graph.mesh().at(axis)), choosesItself_(choosesItself),
        wanted_(graph.tensorCount()), isPinned_(graph.tensorCount()) {
    rules_.reserve(placements.size());
    for (const Operation* operation : graph.operations()) {
      rules_.emplace_back(graph, *operation);
    }
    if (choosesItself) {
      std::ranges::for_each(graph.operations() | std::views::reverse, [&](auto* o) { want(*o); });
    }
    std::ranges::for_each(graph.operations(), [&](auto* o) { forwards(*o); });
    std::ranges::for_each(graph.operations() | std::views::reverse,
                          [&](auto* o) { backwards(*o); });
    for (TensorId id = 0; id != splits.size(); ++id) {
      const Operation* producer = graph.producer(id);
      if (producer == nullptr ||
          (producer->is("loop") && (graph[id].constant || graph[id].state))) {
        splits[id] = demandOn(id);
      }
    }
  }

  /// By tensor, and by the position of an operation. One that nothing needs has no placement.
  Splits splits;
  std::vector<std::optional<Placement>> placements;

  /// The split in which all its consumers take a tensor, if there is one.
  [[nodiscard]] std::optional<Split> demandOn(TensorId id) const {
    Splits demands;
    for (const Operation* consumer : graph_->consumers(id)) {
      const std::optional<Placement>& placement = placements[consumer->position];
      for (std::size_t index = 0; placement && index != consumer->inputs.size(); ++index) {
        if (consumer->inputs[index] == id) {
          demands.push_back(placement->inputs[index]);
        }
      }
    }
    const bool agree = !demands.empty() && !graph_->isOutput(id) &&
                       std::ranges::count(demands, demands.front()) == std::ssize(demands);
    return agree ? demands.front() : std::nullopt;
  }

private:
  [[nodiscard]] std::optional<Split> wantedOf(const Operation& operation) const {
    return !operation.outputs.empty() && operation.outputs.front() ? wanted_[operation.output()]
                                                                   : std::nullopt;
  }

  [[nodiscard]] Placement byHeads(const Operation& attention) const {
    const std::uint64_t heads = graph_->shapeOf(attention.input(0))[1];
    const std::optional<Placement> placement = rules_[attention.position].preferred(devices_);
    if (!placement || heads % devices_ != 0) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("{} devices cannot share {} attention heads (num_attention_heads) "
                              "with {} of keys and values (num_key_value_heads) evenly, in {}",
                              devices_, heads, graph_->shapeOf(attention.input(1))[1],
                              inQuotes(attention.name)),
                  "devices");
    }
    return *placement;
  }

  /// Tells what makes attention's operands where their heads lie.
  void want(const Operation& operation) {
    const std::optional<Split> result = wantedOf(operation);
    std::optional<Placement> placement;
    if (operation.is("attention")) {
      placement = byHeads(operation);
    } else if (result) {
      placement = rules_[operation.position].fromOutput(*result);
    }
    for (std::size_t index = 0; placement && index != placement->inputs.size(); ++index) {
      if (const std::optional<Split> split = placement->inputs[index]) {
        std::optional<Split>& wanted = wanted_[operation.input(index)];
        wanted = wanted && wanted->ways >= split->ways ? wanted : split;
      }
    }
  }

  /// Whether a slice or a concatenation along the split moves elements between devices. It need not
  /// if the split comes from weights, whose columns can be dealt out to suit parts that lie apart.
  [[nodiscard]] bool crossesDevices(const Operation& operation, TensorId id,
                                    std::size_t dim) const {
    if (!(operation.is("slice") || operation.is("concat")) ||
        graph_->shapeOf(operation.output())[dim] == graph_->shapeOf(id)[dim]) {
      return false;
    }
    const auto rangeOf = [&](const Operation& slice) {
      const Shape& shape = graph_->shapeOf(slice.output());
      const std::uint64_t start = extentsIn(slice, "starts", shape.size(), 0)[dim];
      return std::pair(start, start + shape[dim]);
    };
    const auto overlaps = [&](const Operation* other) {
      if (!operation.is("slice") || !other->is("slice") || other->has("steps")) {
        return false;
      }
      const auto [own, theirs] = std::pair(rangeOf(operation), rangeOf(*other));
      return own.first < theirs.first && theirs.first < own.second;
    };
    return isPinned_[id] || std::ranges::any_of(graph_->consumers(id), overlaps);
  }

  /// Experts stay where they are. Otherwise an activation's split counts before a weight's, and a
  /// finer one before a coarser.
  [[nodiscard]] std::optional<Placement> followingInputs(const Operation& operation) const {
    std::optional<Placement> best;
    std::tuple<bool, bool, std::uint64_t> bestRank;
    for (std::size_t index = 0; index != operation.inputs.size(); ++index) {
      const std::optional<TensorId> id = operation.inputs[index];
      const std::optional<Split> split = id ? splits[*id] : std::nullopt;
      if (!id || !split || crossesDevices(operation, *id, split->dimension)) {
        continue;
      }
      auto placement = rules_[operation.position].fromInput(index, *split, wantedOf(operation));
      const std::tuple rank(splitsExperts(operation, placement), !(*graph_)[*id].constant,
                            split->ways);
      if (placement && rank > bestRank) {
        best = std::move(placement);
        bestRank = rank;
      }
    }
    return best;
  }

  [[nodiscard]] std::optional<Placement> chosenFor(const Operation& operation) const {
    const SplitRule& rule = rules_[operation.position];
    const std::optional<Split> wanted = wantedOf(operation);
    if (wanted &&
        (operation.is("append") || (*graph_)[behindViews(*graph_, operation.output())].state)) {
      return rule.fromOutput(*wanted);
    }
    if (!rule.hasPreference() || isRouted(*graph_, operation.output())) {
      return std::nullopt;
    }
    return rule.preferred(wanted ? wanted->ways : devices_);
  }

  /// A loop carries each value as it comes.
  [[nodiscard]] Placement carrying(const Operation& operation) const {
    Placement placement = rules_[operation.position].whole();
    const Operation& loop = operation.is("loop") ? operation : *operation.parent;
    for (std::size_t index = 0; index != loop.inputs.size(); ++index) {
      placement.inputs[index] = splits[loop.input(index)];
      if (&loop == &operation) {
        placement.outputs[index] = placement.inputs[index];
      }
    }
    return placement;
  }

  void forwards(const Operation& operation) {
    const SplitRule& rule = rules_[operation.position];
    std::optional<Placement> placement;
    if (operation.is("loop") || operation.is("yield")) {
      placement = carrying(operation);
    } else if (asksForSplit(operation, axis_)) {
      const std::size_t rank = graph_->shapeOf(operation.input()).size();
      placement =
          operation.is("unshard")
              ? rule.whole()
              : rule.fromOutput({dimensionOf(operation.integer("dimension", 0), rank), devices_});
    } else if (choosesItself_ && operation.is("attention")) {
      placement = byHeads(operation);
    } else {
      placement = followingInputs(operation);
    }
    if (!placement && isConstant(*graph_, operation)) {
      return; // Its consumers decide.
    }
    if (!placement && choosesItself_) {
      placement = chosenFor(operation);
    }
    settle(operation, placement.value_or(rule.whole()));
  }

  void backwards(const Operation& operation) {
    const auto isNeeded = [&](std::optional<TensorId> id) {
      return id && (graph_->isOutput(*id) ||
                    std::ranges::any_of(graph_->consumers(*id), [&](const Operation* consumer) {
                      return placements[consumer->position].has_value();
                    }));
    };
    if (placements[operation.position] || std::ranges::none_of(operation.outputs, isNeeded)) {
      return;
    }
    const SplitRule& rule = rules_[operation.position];
    const std::optional<Split> demand =
        operation.outputs.size() == 1 ? demandOn(operation.output()) : std::nullopt;
    settle(operation, (demand ? rule.fromOutput(*demand) : std::nullopt).value_or(rule.whole()));
  }

  void settle(const Operation& operation, Placement placement) {
    const bool pins =
        asksForSplit(operation, axis_)
            ? !(*graph_)[operation.input()].constant
            : std::ranges::any_of(operation.inputs, [&](auto id) { return id && isPinned_[*id]; });
    for (std::size_t index = 0; index != placement.outputs.size(); ++index) {
      if (placement.outputs[index]) {
        splits[operation.output(index)] = placement.outputs[index];
        isPinned_[operation.output(index)] = pins;
      }
    }
    placements[operation.position] = std::move(placement);
  }

  const Rewriter* graph_;
  std::string axis_;
  std::uint64_t devices_;
  bool choosesItself_;
  std::vector<SplitRule> rules_;
  Splits wanted_;
  /// Whether the graph has said which elements of a split tensor each device holds.
  std::vector<bool> isPinned_;
};

/// Shrinks the tensors to one device's share, and mends where a producer and a consumer differ.
class Partitioner {
public:
  Partitioner(Rewriter& graph, const std::string& axis, bool choosesItself, bool gathersOutputs)
      : graph_(&graph), axis_(axis), chosen_(graph, axis, choosesItself) {
    const std::size_t tensors = graph.tensorCount();
    for (TensorId id = 0; id != tensors; ++id) {
      shrink(id);
    }
    std::ranges::for_each(graph.operations(), [&](Operation* each) { sumPartials(*each); });
    std::ranges::for_each(graph.operations(), [&](Operation* each) { fit(*each); });
    for (TensorId id = 0; gathersOutputs && id != tensors; ++id) {
      const Operation* producer = graph.producer(behindViews(graph, id));
      if (graph.isOutput(id) && splitOf(id) && producer != nullptr && !producer->is("append")) {
        graph.replaceOutput(id, gathered(id, nullptr));
      }
    }
    for (Operation* request : graph.operations()) {
      if (!request->isErased && asksForSplit(*request, axis)) {
        graph.replaceUses(request->output(), request->input());
        graph.erase(*request);
      }
    }
    graph.commit();
  }

private:
  [[nodiscard]] std::optional<Split> splitOf(TensorId id) const {
    return id < chosen_.splits.size() ? chosen_.splits[id] : std::nullopt;
  }

  /// Other axes may have split that dimension before.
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

  /// It follows the producer, and is charged to the same source. `consumer` may be null.
  TensorId addCollective(std::string_view kind, TensorId id, const Split& split,
                         Operation* consumer) {
    Operation* producer = graph_->producer(id);
    const bool isMade = producer != nullptr && !producer->is("loop");
    Operation& origin = isMade || consumer == nullptr ? *producer : *consumer;
    const bool isInKernel = origin.parent != nullptr && origin.parent->is("kernel");
    Operation& place = isInKernel ? *origin.parent : origin;
    if (isMade && isInKernel &&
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
                        : splitsExperts(*consumer, chosen_.placements[consumer->position]);
           });
  }

  void sumPartials(Operation& operation) {
    const std::optional<Placement>& placement = chosen_.placements[operation.position];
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
    const std::optional<Split> share = chosen_.demandOn(partial);
    const bool scatters = share && share->ways == placement->partials && divides(*share, partial);
    const TensorId sum = addCollective(scatters ? "reduce-scatter" : "all-reduce", partial,
                                       scatters ? *share : Split{0, placement->partials}, nullptr);
    if (scatters) {
      chosen_.splits.resize(sum + 1);
      chosen_.splits[sum] = share;
      mark(sum, share->dimension);
    }
    graph_->replaceUses(partial, sum);
  }

  [[nodiscard]] bool divides(const Split& split, TensorId id) const {
    return graph_->shapeOf(id)[split.dimension] % split.ways == 0;
  }

  /// From one even split to another, each device sends only what the others take over.
  std::optional<TensorId> exchanged(TensorId id, const Split& needed, Operation& consumer) {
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

  TensorId gathered(TensorId id, Operation* consumer) {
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

  void fit(Operation& operation) {
    const std::optional<Placement>& placement = chosen_.placements[operation.position];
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
              needed ? exchanged(id, *needed, operation) : std::nullopt) {
        graph_->setInput(operation, index, sent);
        continue;
      }
      id = splitOf(id) ? gathered(id, &operation) : id;
      if (needed) { // A device takes its own share of what all have.
        graph_->before(operation);
        id = part(id, needed->dimension,
                  ceilDiv(graph_->shapeOf(id)[needed->dimension], needed->ways).value());
        mark(id, needed->dimension);
      }
      graph_->setInput(operation, index, id);
    }
    if (!placement->outputs.empty() && placement->outputs.front()) {
      restate(operation, placement->outputs.front().value_or(Split()));
    }
  }

  /// The attributes that speak of the result's shape.
  void restate(Operation& operation, const Split& split) const {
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
  SplitChooser chosen_;
  std::map<TensorId, std::uint64_t> wholeExtents_;
  std::map<TensorId, TensorId> gathered_;
};

/// Each sum of partials is scattered by its rows, which are gathered again for the next product.
void askForSplitSequence(Rewriter& graph, const std::string& axis) {
  const SplitChooser plain(graph, axis, true);
  const auto ask = [&](Operation& summed) {
    const Shape& shape = graph.shapeOf(summed.output());
    const bool isInKernel = summed.parent != nullptr && summed.parent->is("kernel");
    if (!isInKernel && shape.size() > 1 && shape[shape.size() - 2] % graph.mesh().at(axis) == 0) {
      graph.replaceUses(summed.output(), graph.after(summed).shard(summed.output(), -2, axis));
    }
  };
  std::map<std::pair<TensorId, const Operation*>, TensorId> wholes;
  for (Operation* operation : graph.operations()) {
    const std::optional<Placement>& placement = plain.placements[operation->position];
    if (placement && placement->partials != 1) {
      Operation* next = graph.soleConsumer(operation->output());
      ask(next != nullptr && next->is("combine") ? *next : *operation);
    }
    const bool takesRows = operation->is(Trait::Elementwise) || operation->op.ends_with("_norm") ||
                           operation->is("loop") || operation->is("yield");
    for (std::size_t index = 0; placement && !takesRows && index != operation->inputs.size();
         ++index) {
      if (const std::optional<TensorId> id = operation->inputs[index];
          id && !graph[*id].constant && !graph[*id].state && graph[*id].shape &&
          !placement->inputs[index]) {
        const auto [whole, isNew] = wholes.try_emplace({*id, operation->parent});
        whole->second = isNew ? graph.before(*operation).unshard(*id, axis) : whole->second;
        graph.setInput(*operation, index, whole->second);
      }
    }
  }
  graph.commit();
}

} // namespace

void shard(Rewriter& graph, const std::string& axis) {
  if (graph.mesh().at(axis) != 1 &&
      std::ranges::any_of(graph.operations(),
                          [&](const Operation* o) { return asksForSplit(*o, axis); })) {
    const Partitioner partitioner(graph, axis, false, false);
  }
}

void shardTensorParallel(Rewriter& graph, const std::string& axis, TensorParallelism how) {
  if (how.splitsSequence) {
    askForSplitSequence(graph, axis);
  }
  const Partitioner partitioner(graph, axis, true, how.gathersOutputs);
}

} // namespace vcost::model::passes
