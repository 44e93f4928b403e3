#include "passes/matching.hpp"
#include "passes/passes.hpp"

namespace vcost::model::passes {
namespace {

bool hasConstantParameters(const Rewriter& graph, const Operation& operation) {
  return std::all_of(operation.inputs.begin() + 1, operation.inputs.end(),
                     [&](std::optional<TensorId> id) { return !id || graph[*id].constant; });
}

void tryFolding(Rewriter& graph, Operation& norm) {
  Match match(graph, norm);
  const Operation* bias = match.take(norm.input(), "add");
  Operation* conv = match.producer(bias == nullptr ? norm.input() : bias->input());
  if (conv == nullptr || !conv->is(Trait::Convolution)) {
    return;
  }
  match.add(*conv);
  const auto isConstant = [&](const Operation* each) {
    return hasConstantParameters(graph, *each);
  };
  if (!match.isClosed() || !std::ranges::all_of(match.all(), isConstant)) {
    return;
  }
  TensorId result = norm.input();
  if (bias == nullptr && conv->inputs.size() == 2) {
    Shape channels(graph.shapeOf(result).size() - 1, 1);
    channels.front() = graph.shapeOf(result)[1];
    graph.before(norm);
    result = graph.map("add", {result, graph.reshape(norm.input(2), channels)});
    graph.producer(result)->sources = {conv->sources.front()};
  }
  Rewriter::moveSources(norm, *conv);
  graph.replaceUses(norm.output(), result);
  graph.erase(norm);
}

} // namespace

void foldBatchNorms(Rewriter& graph) {
  for (Operation* operation : graph.operations()) {
    if (operation->is("batch_norm")) {
      tryFolding(graph, *operation);
    }
  }
  graph.commit();
}

} // namespace vcost::model::passes
