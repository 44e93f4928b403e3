#include "passes/matching.hpp"
#include "passes/training/training.hpp"

#include <set>

namespace vcost::model::passes {

std::vector<TensorId> weightsIn(const Rewriter& graph, TensorId constant) {
  std::vector<TensorId> weights;
  Count elements;
  bool isLinear = true;
  std::set<TensorId> seen;
  for (TensorIds pending{constant}; !pending.empty();) {
    const std::optional<TensorId> id = pending.back();
    pending.pop_back();
    if (!id || !graph[*id].shape || !seen.insert(*id).second || isScalar(graph[*id])) {
      continue;
    }
    const Operation* producer = graph.producer(*id);
    isLinear = isLinear && isFloating(graph[*id].element);
    if (producer != nullptr && !producer->is("loop")) {
      // The further operands of "derived" are parameters that no operation reads.
      const bool hasIdle = producer->is("derived") && !producer->inputs.empty();
      pending.insert(pending.end(), producer->inputs.begin(),
                     hasIdle ? producer->inputs.begin() + 1 : producer->inputs.end());
      isLinear = isLinear && !producer->inputs.empty() &&
                 (producer->is(Trait::Movement) || producer->is("matmul") || producer->is("cast") ||
                  producer->is("add") || producer->is("multiply"));
    } else if (isFloating(graph[*id].element)) {
      weights.push_back(*id);
      elements += graph[*id].elements();
    }
  }
  const bool isTable = weights.empty() || (!isLinear && elements < graph[constant].elements());
  return isTable || !isFloating(graph[constant].element) ? std::vector<TensorId>() : weights;
}

} // namespace vcost::model::passes
