#include "passes/split_propagation.hpp"

#include "core/text.hpp"
#include "passes/matching.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"
#include "work/tasks.hpp"

#include <fmt/core.h>

#include <ranges>

namespace vcost::model::passes {
namespace {

class Propagator {
public:
  Propagator(const Rewriter& graph, const std::string& axis, bool isTensorParallel)
      : plan_{Splits(graph.tensorCount()),
              decltype(ShardingPlan::placements)(graph.operations().size())},
        graph_(&graph), axis_(axis), devices_(graph.mesh().at(axis)),
        isTensorParallel_(isTensorParallel), wanted_(graph.tensorCount()),
        isWantedWhole_(graph.tensorCount()), isPinned_(graph.tensorCount()) {
    rules_.reserve(plan_.placements.size());
    for (const Operation* operation : graph.operations()) {
      rules_.emplace_back(graph, *operation);
    }
    if (isTensorParallel) {
      std::ranges::for_each(graph.operations() | std::views::reverse,
                            [&](auto* o) { propagateHeads(*o); });
    }
    std::ranges::for_each(graph.operations(), [&](auto* o) { propagateForwards(*o); });
    std::ranges::for_each(graph.operations() | std::views::reverse,
                          [&](auto* o) { propagateBackwards(*o); });
    for (TensorId id = 0; id != plan_.splits.size(); ++id) {
      const Operation* producer = graph.producer(id);
      if (producer == nullptr ||
          (producer->is("loop") && (graph[id].constant || graph[id].state))) {
        plan_.splits[id] = plan_.demandOn(*graph_, id);
      }
    }
  }

  [[nodiscard]] ShardingPlan plan() && { return std::move(plan_); }

private:
  [[nodiscard]] std::optional<Split> wantedOf(const Operation& operation) const {
    return !operation.outputs.empty() && operation.outputs.front() ? wanted_[operation.output()]
                                                                   : std::nullopt;
  }

  [[nodiscard]] bool isWantedWhole(const Operation& operation) const {
    return !operation.outputs.empty() && operation.outputs.front() &&
           isWantedWhole_[operation.output()] && !wantedOf(operation);
  }

  [[nodiscard]] Placement headPlacement(const Operation& attention) const {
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

  /// Tells the producers of attention's operands which of their dimensions holds the heads.
  void propagateHeads(const Operation& operation) {
    const std::optional<Split> result = wantedOf(operation);
    std::optional<Placement> placement;
    if (operation.is("attention")) {
      placement = headPlacement(operation);
    } else if (result) {
      placement = rules_[operation.position].fromOutput(*result);
    }
    for (std::size_t index = 0; placement && index != placement->inputs.size(); ++index) {
      if (const std::optional<Split> split = placement->inputs[index]) {
        std::optional<Split>& wanted = wanted_[operation.input(index)];
        wanted = wanted && wanted->ways >= split->ways ? wanted : split;
      }
    }
    // Every device makes a lone head of keys and values for itself, from the last product on.
    if (operation.is("attention") && placement && !placement->inputs[1]) {
      isWantedWhole_[operation.input(1)] = isWantedWhole_[operation.input(2)] = true;
    } else if (isWantedWhole(operation) && !rules_[operation.position].hasPreference()) {
      for (const std::optional<TensorId> id : operation.inputs) {
        isWantedWhole_[id.value_or(operation.output())] = true;
      }
    }
  }

  /// Whether a slice or a concatenation along the split moves elements between devices. It need not
  /// if the split comes from weights, whose columns can be assigned to suit disjoint parts.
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
      const std::optional<Split> split = id ? plan_.splits[*id] : std::nullopt;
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

  [[nodiscard]] std::optional<Placement> tensorParallelPlacement(const Operation& operation) const {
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

  /// A carried value keeps the split with which it enters the loop.
  [[nodiscard]] Placement loopPlacement(const Operation& operation) const {
    Placement placement = rules_[operation.position].whole();
    const Operation& loop = operation.is("loop") ? operation : *operation.parent;
    for (std::size_t index = 0; index != loop.inputs.size(); ++index) {
      placement.inputs[index] = plan_.splits[loop.input(index)];
      if (&loop == &operation) {
        placement.outputs[index] = placement.inputs[index];
      }
    }
    return placement;
  }

  void propagateForwards(const Operation& operation) {
    const SplitRule& rule = rules_[operation.position];
    std::optional<Placement> placement;
    if (operation.is("loop") || operation.is("yield")) {
      placement = loopPlacement(operation);
    } else if (asksForSplit(operation, axis_)) {
      const std::size_t rank = graph_->shapeOf(operation.input()).size();
      placement =
          operation.is("unshard")
              ? rule.whole()
              : rule.fromOutput({dimensionOf(operation.integer("dimension", 0), rank), devices_});
    } else if (isTensorParallel_ && operation.is("attention")) {
      placement = headPlacement(operation);
    } else {
      placement = followingInputs(operation);
      // After a product for queries, keys and values together, only a slice is gathered.
      if (placement && isWantedWhole(operation) && placement->outputs.front() &&
          !operation.is("slice")) {
        placement.reset();
      }
    }
    if (!placement && isConstant(*graph_, operation)) {
      return; // Its consumers decide.
    }
    if (!placement && isTensorParallel_ && !isWantedWhole(operation)) {
      placement = tensorParallelPlacement(operation);
    }
    assign(operation, placement.value_or(rule.whole()));
  }

  void propagateBackwards(const Operation& operation) {
    const auto isNeeded = [&](std::optional<TensorId> id) {
      return id && (graph_->isOutput(*id) ||
                    std::ranges::any_of(graph_->consumers(*id), [&](const Operation* consumer) {
                      return plan_.placements[consumer->position].has_value();
                    }));
    };
    if (plan_.placements[operation.position] || std::ranges::none_of(operation.outputs, isNeeded)) {
      return;
    }
    const SplitRule& rule = rules_[operation.position];
    const std::optional<Split> demand =
        operation.outputs.size() == 1 ? plan_.demandOn(*graph_, operation.output()) : std::nullopt;
    assign(operation, (demand ? rule.fromOutput(*demand) : std::nullopt).value_or(rule.whole()));
  }

  void assign(const Operation& operation, Placement placement) {
    const bool pins =
        asksForSplit(operation, axis_)
            ? !(*graph_)[operation.input()].constant
            : std::ranges::any_of(operation.inputs, [&](auto id) { return id && isPinned_[*id]; });
    for (std::size_t index = 0; index != placement.outputs.size(); ++index) {
      if (placement.outputs[index]) {
        plan_.splits[operation.output(index)] = placement.outputs[index];
        isPinned_[operation.output(index)] = pins;
      }
    }
    plan_.placements[operation.position] = std::move(placement);
  }

  ShardingPlan plan_;
  const Rewriter* graph_;
  std::string axis_;
  std::uint64_t devices_;
  bool isTensorParallel_;
  std::vector<SplitRule> rules_;
  /// The splits that attention's heads ask of the tensors before it.
  Splits wanted_;
  std::vector<bool> isWantedWhole_;
  /// Whether the graph has said which elements of a split tensor each device holds.
  std::vector<bool> isPinned_;
};

} // namespace

std::optional<Split> ShardingPlan::demandOn(const Rewriter& graph, TensorId id) const {
  Splits demands;
  for (const Operation* consumer : graph.consumers(id)) {
    const std::optional<Placement>& placement = placements[consumer->position];
    for (std::size_t index = 0; placement && index != consumer->inputs.size(); ++index) {
      if (consumer->inputs[index] == id) {
        demands.push_back(placement->inputs[index]);
      }
    }
  }
  const bool agree = !demands.empty() && !graph.isOutput(id) &&
                     std::ranges::count(demands, demands.front()) == std::ssize(demands);
  return agree ? demands.front() : std::nullopt;
}

ShardingPlan propagateSplits(const Rewriter& graph, const std::string& axis,
                             bool isTensorParallel) {
  return Propagator(graph, axis, isTensorParallel).plan();
}

} // namespace vcost::model::passes
