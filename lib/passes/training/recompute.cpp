// Activation checkpointing: what the backward pass recomputes, so that it need not be saved.

#include "passes/training/training.hpp"
#include "work/steps.hpp"
#include "work/tasks.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <ranges>

namespace vcost::model::passes {
namespace {

/// The positions of about sqrt(n) checkpoints for n products, which takes the least memory. The
/// segments produce about equal bytes, and each begins where little is live.
std::vector<bool> checkpointsOf(const Rewriter& graph, std::span<const Layer> layers) {
  const std::span<Operation* const> all = graph.operations();
  std::vector<double> made{0};
  for (const Operation* operation : all) {
    const bool makes =
        !operation->outputs.empty() && operation->outputs.front() && !isConstant(graph, *operation);
    made.push_back(made.back() + (makes ? graph[operation->output()].bytes().real() : 0));
  }
  const auto products = std::ranges::count_if(layers, [](const Layer& l) { return l.macs != 0; });
  const auto runs = static_cast<std::size_t>(std::sqrt(products));
  const auto placeOf = [&](double run) {
    const auto found =
        std::ranges::lower_bound(made, made.back() * run / static_cast<double>(runs));
    return all.begin() + std::min(found - made.begin(), std::ssize(all));
  };
  const auto alive = [&](const Operation* operation) {
    const bool beginsLayer = !operation->sources.empty() && operation->position != 0 &&
                             all[operation->position - 1]->sources != operation->sources;
    return std::pair(!beginsLayer,
                     beginsLayer ? layers[operation->sources.front()].bytesBefore : 0);
  };
  std::vector<bool> begins(all.size() + 1);
  for (std::size_t run = 1; run < runs; ++run) {
    const auto middle = static_cast<double>(run);
    const auto best =
        std::ranges::min_element(placeOf(middle - 0.5), placeOf(middle + 0.5), {}, alive);
    begins[static_cast<std::size_t>(best - all.begin())] = true;
  }
  return begins;
}

std::vector<Operation*> backwardConsumers(const Rewriter& graph, const TrainingStep& step,
                                          TensorId id) {
  std::vector<Operation*> consumers;
  std::ranges::copy_if(
      graph.consumers(id), std::back_inserter(consumers),
      [&](const Operation* each) { return step.roleOf(*each) >= Role::Recomputed; });
  return consumers;
}

bool isCheap(const Rewriter& graph, const TrainingStep& step, const Operation& operation) {
  if (operation.is("all-gather")) {
    return step.runtime->regathers;
  }
  if (!operation.is(Trait::Elementwise) || !isFloating(graph[operation.output()].element) ||
      isConstant(graph, operation) || graph.isOutput(operation.output())) {
    return false;
  }
  // A library's operator saves none of its intermediate results.
  const auto isOwn = [&](const Operation* each) {
    return each->sources == operation.sources &&
           (!isView(*each) || step.roleOf(*each) >= Role::Recomputed);
  };
  if (std::ranges::all_of(graph.consumers(operation.output()), isOwn)) {
    return true;
  }
  // A compiler fuses a function into the kernel that needs it, if its operands are saved anyway.
  const auto fuses = [](const Operation* each) { return each->is(Trait::Elementwise); };
  const auto isAtHand = [&](std::optional<TensorId> id) {
    return !id || graph[*id].constant || !backwardConsumers(graph, step, *id).empty();
  };
  return step.runtime->fusions.chains && std::ranges::all_of(operation.inputs, isAtHand) &&
         std::ranges::all_of(backwardConsumers(graph, step, operation.output()), fuses);
}

} // namespace

Node cloneOf(Rewriter& graph, const Node& node) {
  Node clone = node;
  for (std::optional<TensorId>& id : clone.outputs) {
    id = id ? std::optional(graph.add(Tensor(graph[*id]))) : std::nullopt;
  }
  return clone;
}

std::vector<std::optional<std::size_t>>
recomputedRuns(const Rewriter& graph, const TrainingStep& step, std::span<const Layer> layers) {
  const std::span<Operation* const> all = graph.operations();
  const bool isExact = step.options.recompute == Training::Recompute::All;
  const bool hasLoops = std::ranges::count(all, "loop", &Node::op) != 0;
  const std::vector<bool> begins =
      isExact && !hasLoops ? checkpointsOf(graph, layers) : std::vector<bool>(all.size());
  std::vector<std::optional<std::size_t>> firsts(all.size());
  std::size_t depth = 0;
  for (std::size_t at = 0; at != all.size(); ++at) {
    const Operation& operation = *all[at];
    if (operation.is("loop") || operation.is("yield")) {
      depth = operation.is("loop") ? depth + 1 : depth - 1;
      continue;
    }
    const bool attends = step.options.recompute == Training::Recompute::Attention &&
                         step.roleOf(operation) == Role::Attention;
    if (attends || (isExact && (depth != 0 || !hasLoops))) {
      firsts[at] = at == 0 || begins[at] ? at : firsts[at - 1].value_or(at);
    }
  }
  return firsts;
}

void remakeCheapValues(Rewriter& graph, TrainingStep& step) {
  // For the position of each consumer, the earliest clone that has been inserted before it.
  std::map<std::size_t, Operation*> fronts;
  for (const Operation* operation : graph.operations() | std::views::reverse) {
    if (step.roleOf(*operation) != Role::Forward || !isCheap(graph, step, *operation)) {
      continue;
    }
    const std::vector<Operation*> consumers = backwardConsumers(graph, step, operation->output());
    if (consumers.empty()) {
      continue;
    }
    Operation* first = std::ranges::min(consumers, {}, &Operation::position);
    Operation*& front = fronts.try_emplace(first->position, first).first->second;
    front = &graph.before(*front).insert(cloneOf(graph, *operation), operation->rules);
    step.assign(graph, Role::Backward);
    for (Operation* consumer : consumers) {
      const auto place = std::ranges::find(consumer->inputs, operation->output());
      graph.setInput(*consumer, static_cast<std::size_t>(place - consumer->inputs.begin()),
                     front->output());
    }
  }
  graph.commit();
}

} // namespace vcost::model::passes
