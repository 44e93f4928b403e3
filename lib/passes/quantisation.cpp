#include "passes/passes.hpp"
#include "work/flow.hpp"
#include "work/operations.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

constexpr unsigned kWidestQuantised = 8;

/// A constant, and those that its bulk was computed from, back to the one that is stored.
std::vector<DataId> ancestryOf(const WorkGraph& graph, DataId constant) {
  constexpr std::size_t kLongestAncestry = 16;
  std::vector<DataId> ancestry{graph.rootOf(constant)};
  while (!graph[ancestry.back()].madeFrom.empty() && ancestry.size() != kLongestAncestry) {
    ancestry.push_back(graph.rootOf(std::ranges::max(
        graph[ancestry.back()].madeFrom, {}, [&](DataId id) { return graph[id].elements(); })));
  }
  return ancestry;
}

/// The narrowest type that a tensor's values have had.
Element narrowestOf(const WorkGraph& graph, const DataFlow& flow, DataId id) {
  if (graph[id].constant) {
    const DataId narrowest = std::ranges::min(
        ancestryOf(graph, id), {}, [&](DataId each) { return bitsOf(graph[each].element); });
    return graph[narrowest].element;
  }
  const WorkStep* maker = flow.maker(id);
  const bool isWidened = maker != nullptr && maker->role == Role::Dequantise;
  return graph[isWidened ? maker->reads.front() : id].element;
}

bool isQuantised(Element element) {
  return element != Element::Bool && bitsOf(element) <= kWidestQuantised;
}

/// The operands of a step that multiplies: all its matrices, and not its vectors of biases.
std::vector<DataId> weightsOf(const WorkGraph& graph, const WorkStep& step) {
  const bool isOneProduct = firstOf<work::Repeat>(step.operations) == nullptr;
  std::vector<DataId> weights;
  for (std::size_t index = 0; index != step.reads.size() && (index < 2 || !isOneProduct); ++index) {
    const WorkTensor& operand = graph[step.reads[index]];
    if (operand.constant && operand.shape && operand.shape->size() > 1) {
      weights.push_back(step.reads[index]);
    }
  }
  return weights;
}

} // namespace

void narrowProducts(WorkGraph& graph, Element element) {
  for (WorkStep& step : graph.steps) {
    if (step.reads.empty() || macsOf(step.operations) == 0 ||
        !isFloating(graph[step.reads.front()].element)) {
      continue;
    }
    step.productElement = element;
    for (const DataId weights : weightsOf(graph, step)) {
      WorkTensor& stored = graph[ancestryOf(graph, weights).back()];
      if (isFloating(stored.element) && bitsOf(stored.element) > bitsOf(element)) {
        stored.element = element;
      }
    }
  }
}

void quantiseProducts(WorkGraph& graph, const std::function<bool(Element)>& multiplies) {
  const DataFlow flow(graph);
  for (WorkStep& step : graph.steps) {
    auto* product = firstOf<work::Product>(step.operations);
    if (product == nullptr || step.reads.size() < 2) {
      continue;
    }
    const Element first = narrowestOf(graph, flow, step.reads[0]);
    const Element second = narrowestOf(graph, flow, step.reads[1]);
    if (isQuantised(second) && graph[step.reads[1]].constant && product->weightBits == 0) {
      product->weightBits = bitsOf(second);
    }
    if (isQuantised(first) && isQuantised(second)) {
      step.productElement = bitsOf(first) < bitsOf(second) ? second : first;
    }
  }
  for (WorkStep& step : graph.steps) {
    if (step.role == Role::Dequantise && !step.operations.empty() &&
        !flow.isOutput(step.writes.front()) && multiplies(graph[step.reads.front()].element)) {
      graph.dissolve(step, "its readers take the quantised values");
    }
  }
  graph.sweep();
}

} // namespace vcost::model::passes
