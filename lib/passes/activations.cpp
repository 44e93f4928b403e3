// Exporters spell an activation out in small operators, each in its own order. All of them fan out
// from one tensor and meet again in a product or a quotient. The pass finds such a region, and
// tells its function by evaluating it.

#include "passes/matching.hpp"
#include "passes/passes.hpp"
#include "work/evaluator.hpp"

#include <cmath>

namespace vcost::model::passes {
namespace {

constexpr std::size_t kMostOperationsInActivation = 16;

/// Adds the operands that are not scalars.
void addOperands(const Rewriter& graph, const Operation& operation,
                 std::vector<TensorId>& frontier) {
  for (std::size_t index = 0; index != operation.inputs.size(); ++index) {
    const TensorId id = operation.input(index);
    if (!isScalar(graph[id]) && std::ranges::count(frontier, id) == 0) {
      frontier.push_back(id);
    }
  }
}

/// Walks back from the root, the latest operand first, until several operands have become one.
std::optional<TensorId> entryOf(Match& match) {
  const Rewriter& graph = match.graph();
  std::vector<TensorId> frontier;
  addOperands(graph, match.root(), frontier);
  for (bool hasForked = false; !frontier.empty();) {
    hasForked = hasForked || frontier.size() > 1;
    if (hasForked && frontier.size() == 1) {
      return frontier.front();
    }
    const auto latest = std::ranges::max_element(frontier, {}, [&](TensorId id) {
      return graph.producer(id) == nullptr ? 0 : graph.producer(id)->position + 1;
    });
    Operation* producer = match.producer(*latest);
    if (producer == nullptr || !producer->is(Trait::Elementwise) || !match.encloses(*latest) ||
        match.all().size() == kMostOperationsInActivation) {
      break;
    }
    match.add(*producer);
    frontier.erase(latest);
    addOperands(graph, *producer, frontier);
  }
  return std::nullopt;
}

/// The activation that the region may be, by its one transcendental function; empty if none.
std::string_view candidateOf(const Match& match) {
  std::string_view found;
  std::size_t count = 0;
  for (const Operation* operation : match.all()) {
    if (operation->is("minimum") || operation->is("maximum") || operation->is("select")) {
      return ""; // It may clip where no sample falls.
    }
    for (const auto& [function, activation] : {std::pair("erf", "gelu"),
                                               {"tanh", "gelu_tanh"},
                                               {"sigmoid", "swish"},
                                               {"exp", "swish"}}) {
      if (operation->op == function) {
        found = activation;
        ++count;
      }
    }
  }
  return count == 1 ? found : "";
}

bool computes(const Match& match, TensorId entry, const Operator& activation) {
  Evaluator evaluator(match.graph());
  const auto region = [&](double x) {
    evaluator.assume(entry, x);
    return evaluator.at(match.root().output(), 0);
  };
  // A swish may scale the operand of its sigmoid, as QuickGelu does.
  const double slope = activation.name == "swish" ? std::log(region(1) / (1 - region(1))) : 1;
  const Node alone{.name = {}, .op = {}, .inputs = {entry}, .outputs = {entry}};
  return std::ranges::all_of(std::array{-2.0, -0.5, 0.3, 1.5, 3.0}, [&](double x) {
    const double wanted =
        activation.evaluate(match.graph().site(alone), 0,
                            [&](std::size_t, std::uint64_t) { return slope * x; }) /
        slope;
    // Constants may have as few as eight bits.
    return std::abs(region(x) - wanted) <= 0.005 + (0.01 * std::abs(wanted));
  });
}

void tryEndingAt(Rewriter& graph, Operation& last) {
  Match match(graph, last);
  const std::optional<TensorId> entry = entryOf(match);
  if (!entry || graph[*entry].shape != graph[last.output()].shape ||
      graph[*entry].element != graph[last.output()].element || !isFloating(graph[*entry].element)) {
    return;
  }
  if (const std::string_view name = candidateOf(match);
      !name.empty() && computes(match, *entry, *graph.rulesOf(name))) {
    graph.replace(last, graph.before(last).map(name, {entry}), match.others());
  }
}

} // namespace

void recogniseActivations(Rewriter& graph) {
  for (Operation* operation : graph.operations()) {
    if (!operation->isErased && (operation->is("multiply") || operation->is("divide"))) {
      tryEndingAt(graph, *operation);
    }
  }
  graph.commit();
}

} // namespace vcost::model::passes
