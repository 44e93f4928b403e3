// Replicas exchange a bucket of weights or of gradients at a time. No kernel waits for one: weights
// are fetched a bucket ahead, and gradients are sent while the next are made. But an iteration of a
// loop ends only when its exchanges have.

#include "core/text.hpp"
#include "passes/training/training.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"

#include <map>
#include <ranges>
#include <set>

namespace vcost::model::passes {
namespace {

using Shard = Training::Shard;

/// DistributedDataParallel's 25 MiB of f32.
constexpr Count kElementsOfBucket = 25U << 18U;

struct Bucket {
  /// In the order in which their gradients are computed.
  const Parameter* first;
  const Parameter* last;
  Count elements = 0;
};

/// Weights with several uses are exchanged when the last of their gradients is there.
std::vector<Bucket> bucketsOf(std::span<const Parameter> parameters) {
  std::set<TensorId> seen;
  std::vector<Bucket> buckets;
  for (const Parameter& each : parameters | std::views::reverse) {
    if (!seen.insert(each.weights).second) {
      continue;
    }
    const Bucket* open = buckets.empty() ? nullptr : &buckets.back();
    const bool joins = open != nullptr && open->last->isOfIteration == each.isOfIteration &&
                       (open->first->forward == each.forward ||
                        (!each.isOfIteration && open->elements < kElementsOfBucket));
    if (!joins) {
      buckets.push_back({&each, &each});
    }
    buckets.back().first = &each;
    buckets.back().elements += each.elements;
  }
  return buckets;
}

void exchangeAlong(Rewriter& graph, TrainingStep& step, const std::string& axis,
                   std::span<const Parameter> parameters, Shard shard) {
  const Count replicas = graph.mesh().at(axis);
  for (const Bucket& bucket : bucketsOf(parameters)) {
    const Parameter& last = *bucket.last;
    const Count iterations = last.isOfIteration ? last.forward->integer("count", 1) : 1;
    const Count share = ceilDiv(bucket.elements, max(1, iterations) * replicas);
    const Element weights = graph[last.weights].element;
    const auto add = [&](const char* kind, Count elements, Element element, bool isEach,
                         Attributes attributes = {}) {
      const TensorId buffer = graph.apply(
          "empty", {}, {{"shape", listOf({elements.value()})}, {"to", attributeOf(element)}});
      attributes.emplace("axis", axis);
      const TensorId result = graph.apply(kind, {buffer}, std::move(attributes));
      graph.producer(result)->sources = graph.producer(buffer)->sources = {last.source};
      step.assign(graph, isEach ? Role::Buffer : Role::OnceAStep);
    };
    const auto startOf = [&](Operation* holder) {
      return last.isOfIteration ? graph.operations()[holder->position + 1] : holder;
    };
    if (shard != Shard::None) {
      graph.before(*startOf(last.forward));
      add("all-gather", share, weights, shard == Shard::Weights);
    }
    graph.before(*startOf(bucket.first->backward));
    if (shard == Shard::Weights) {
      add("all-gather", share, weights, true);
    }
    if (!last.isOfIteration) {
      graph.after(*last.backward);
    }
    add(shard == Shard::None ? "all-reduce" : "reduce-scatter", share * replicas,
        step.gradientType(weights), shard >= Shard::Gradients, {{"inOrder", 1}});
  }
  graph.commit();
}

} // namespace

void exchangeAmongReplicas(Rewriter& graph, TrainingStep& step, std::uint64_t replicas) {
  std::map<std::string, std::vector<Parameter>> byAxis;
  for (const Parameter& each : step.parameters) {
    if (!each.replicatedOver.empty()) {
      byAxis[each.replicatedOver].push_back(each);
    }
  }
  const Shard own = replicas == 1 ? step.options.shard : Shard::None;
  for (const auto& [axis, parameters] : byAxis) {
    if (own != Shard::None && parameters.size() != step.parameters.size()) {
      throw Error(ErrorCode::BadInput,
                  Message{Hint{"shard"}, " needs all weights to be replicated along the axis " +
                                             inQuotes(axis) + ", but only some are"},
                  "shard");
    }
    step.sharers = graph.mesh().at(axis);
    exchangeAlong(graph, step, axis, parameters, own);
  }
  if (replicas != 1) {
    step.sharers = replicas;
    graph.addAxis("data", replicas);
    exchangeAlong(graph, step, "data", step.parameters, step.options.shard);
  }
}

} // namespace vcost::model::passes
