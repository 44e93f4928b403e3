#include "passes/passes.hpp"

namespace vcost::model::passes {
namespace {

/// The all-reduce that only `consumer` needs, perhaps through a product with something else. A
/// second use, as in a square, would not be linear in the partial sums.
Operation* allReduceBehind(const Rewriter& graph, TensorId id, const Operation& consumer) {
  Operation* producer = graph.producer(id);
  if (producer == nullptr || graph.isOutput(id) || graph.consumers(id).size() != 1 ||
      producer->parent != consumer.parent || graph[id].shape != graph[consumer.output()].shape) {
    return nullptr;
  }
  if (producer->is("multiply") && consumer.is("add")) {
    return allReduceBehind(graph, producer->input(), *producer);
  }
  return producer->is("all-reduce") && producer->inputs.size() == 1 ? producer : nullptr;
}

} // namespace

void mergeAllReduces(Rewriter& graph) {
  for (Operation* sum : graph.operations()) {
    Operation* first = sum->is("add") ? allReduceBehind(graph, sum->input(0), *sum) : nullptr;
    Operation* second = first == nullptr ? nullptr : allReduceBehind(graph, sum->input(1), *sum);
    if (second == nullptr || first->attributes != second->attributes) {
      continue;
    }
    graph.replaceUses(sum->output(),
                      graph.after(*sum).apply("all-reduce", {sum->output()}, first->attributes));
    for (Operation* apart : {first, second}) {
      graph.replaceUses(apart->output(), apart->input());
      graph.erase(*apart);
    }
  }
  graph.commit();
}

} // namespace vcost::model::passes
