#include "passes/passes.hpp"
#include "work/attributes.hpp"
#include "work/evaluator.hpp"

namespace vcost::model::passes {
namespace {

bool doesNothing(const Rewriter& graph, const Operation& operation) {
  const std::string_view op = operation.op;
  const bool mayKeep = op == "reshape" || op == "cast" || op == "broadcast" ||
                       (op == "slice" && !operation.has("steps")) ||
                       (op == "concat" && operation.inputs.size() == 1);
  if (!mayKeep) {
    return false;
  }
  const Tensor& from = graph[operation.input()];
  const Tensor& to = graph[operation.output()];
  return from.shape == to.shape && from.element == to.element && from.constant == to.constant;
}

std::optional<TensorId> cheaperPower(Rewriter& graph, const Operation& power) {
  const TensorId x = power.input();
  const std::optional<double> exponent = scalarIn(graph, power.input(1));
  if (graph[x].shape != graph[power.output()].shape) {
    return std::nullopt;
  }
  if (exponent == 3) {
    return graph.map("multiply", {graph.map("square", {x}), x});
  }
  for (const auto& [usual, function] : {std::pair(2.0, "square"), {0.5, "sqrt"}, {-0.5, "rsqrt"}}) {
    if (exponent == usual) {
      return graph.map(function, {x});
    }
  }
  return std::nullopt;
}

} // namespace

void retype(Rewriter& graph, Element element) {
  for (TensorId id = 0; id != graph.tensorCount(); ++id) {
    if (isFloating(graph[id].element) && bitsOf(graph[id].element) >= 16) {
      graph.edit(id).element = element;
    }
  }
  for (Operation* operation : graph.operations()) {
    if (bitsOf(elementIn(*operation, "multiplies", Element::F8)) > bitsOf(element)) {
      operation->attributes.erase("multiplies");
    }
  }
}

void simplify(Rewriter& graph) {
  for (Operation* operation : graph.operations()) {
    if (doesNothing(graph, *operation)) {
      graph.replaceUses(operation->output(), operation->input());
      graph.erase(*operation);
    } else if (operation->is("power")) {
      if (const std::optional<TensorId> result =
              cheaperPower(graph.before(*operation), *operation)) {
        graph.replace(*operation, *result);
      }
    }
  }
  graph.commit();
}

} // namespace vcost::model::passes
