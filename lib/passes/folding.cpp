#include "passes/passes.hpp"
#include "work/flow.hpp"
#include "work/operations.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

bool hasConstantParameters(const WorkGraph& graph, const WorkStep& step) {
  return !step.reads.empty() && std::all_of(step.reads.begin() + 1, step.reads.end(),
                                            [&](DataId id) { return graph[id].constant; });
}

void giveBias(WorkStep& convolution, const WorkTensor& result) {
  const auto* product = std::get_if<work::Product>(&convolution.operations.back());
  const auto* geometry =
      product == nullptr ? nullptr : std::get_if<planner::Convolution>(&product->operation);
  if (geometry != nullptr) {
    convolution.operations.emplace_back(
        work::Map{.op = work::Op::Add,
                  .type = product->type == Type::Quarter ? Type::Half : product->type,
                  .elements = result.elements(),
                  .operand = geometry->outChannels,
                  .fetchesOperand = true});
  }
}

} // namespace

void foldChannelAffines(WorkGraph& graph) {
  const DataFlow flow(graph);
  for (WorkStep& affine : graph.steps) {
    if (affine.role != Role::ChannelAffine || !hasConstantParameters(graph, affine)) {
      continue;
    }
    const DataId between = affine.reads.front();
    WorkStep* convolution = flow.maker(between);
    if (convolution != nullptr && convolution->role == Role::Convolution &&
        !convolution->operations.empty() && flow.soleReader(between) == &affine &&
        !graph[between].viewOf && hasConstantParameters(graph, *convolution)) {
      giveBias(*convolution, graph[between]);
      graph.dissolve(affine, "folded into the convolution");
    }
  }
  graph.sweep();
}

} // namespace vcost::model::passes
