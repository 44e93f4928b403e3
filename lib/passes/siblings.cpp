#include "passes/matching.hpp"
#include "passes/passes.hpp"

#include <map>

namespace vcost::model::passes {
namespace {

bool multipliesWeights(const Rewriter& graph, const Operation& operation) {
  return operation.is("matmul") && !graph[operation.input(0)].constant &&
         graph[operation.input(1)].constant && graph.shapeOf(operation.input(1)).size() == 2 &&
         !isInKernel(operation) && !isRouted(graph, operation.output());
}

/// Moves the producers of a constant up to the rewriter's insertion point, if they come later.
void hoist(Rewriter& graph, TensorId constant, std::size_t position) {
  Operation* producer = graph.producer(constant);
  if (producer != nullptr && producer->position > position) {
    for (const std::optional<TensorId> id : producer->inputs) {
      if (id) {
        hoist(graph, *id, position);
      }
    }
    graph.move(*producer);
  }
}

void merge(Rewriter& graph, const std::vector<Operation*>& siblings) {
  Operation& leader = *siblings.front();
  graph.before(leader);
  std::vector<TensorId> weights;
  for (const Operation* sibling : siblings) {
    hoist(graph, weights.emplace_back(sibling->input(1)), leader.position);
  }
  const TensorId joined = graph.concat(weights, 1);
  const TensorId all = graph.apply("matmul", {leader.input(0), joined}, leader.attributes);
  graph.edit(joined).splitBy = graph[weights.front()].splitBy;
  graph.edit(all).splitBy = graph[leader.output()].splitBy;
  graph.edit(all).element = graph[leader.output()].element;
  std::uint64_t start = 0;
  for (Operation* sibling : siblings) {
    const std::uint64_t columns = graph.shapeOf(sibling->output()).back();
    const TensorId own = graph.slice(all, -1, start, columns);
    start += columns;
    graph.producer(own)->attributes["view"] = 1;
    graph.edit(own).splitBy = graph[sibling->output()].splitBy;
    graph.replaceUses(sibling->output(), own);
    Rewriter::moveSources(*sibling, *graph.producer(all));
  }
  std::ranges::for_each(siblings, [&](Operation* sibling) { graph.erase(*sibling); });
}

} // namespace

void mergeSiblings(Rewriter& graph) {
  constexpr std::size_t kMostSiblings = 64;
  std::vector<std::vector<Operation*>> groups;
  std::multimap<TensorId, std::size_t> byOperand;
  for (Operation* operation : graph.operations()) {
    if (!multipliesWeights(graph, *operation)) {
      continue;
    }
    const auto [first, last] = byOperand.equal_range(operation->input());
    const auto found = std::find_if(first, last, [&](const auto& entry) {
      const Operation& leader = *groups[entry.second].front();
      return groups[entry.second].size() < kMostSiblings && leader.parent == operation->parent &&
             leader.attributes == operation->attributes &&
             graph[leader.input(1)].element == graph[operation->input(1)].element &&
             graph[leader.input(1)].splitBy == graph[operation->input(1)].splitBy;
    });
    if (found != last) {
      groups[found->second].push_back(operation);
    } else {
      byOperand.emplace(operation->input(), groups.size());
      groups.push_back({operation});
    }
  }
  for (const std::vector<Operation*>& siblings : groups) {
    if (siblings.size() > 1) {
      merge(graph, siblings);
    }
  }
  graph.commit();
}

} // namespace vcost::model::passes
