#include "support/graphs.hpp"

#include "network/intake.hpp"

namespace vcost::testing {

std::string after(const Rewrite& pass, const model::Graph& graph) {
  const model::Lowerings none;
  const model::RuleBook rules(builtins(), none);
  model::Rewriter rewriter(graph.network(), nullptr);
  static_cast<void>(model::takeIn(graph.network(), rules, rewriter));
  pass(rewriter);
  const model::Network network = rewriter.network();
  model::verify(network);
  return model::graphText(network);
}

model::Graph graphOf(const model::Shape& input,
                     const std::function<model::TensorId(model::Graph&, model::TensorId)>& function,
                     model::Mesh mesh) {
  model::Graph graph(std::move(mesh));
  graph.output(function(graph, graph.input(input, Element::F16)));
  return graph;
}

} // namespace vcost::testing
