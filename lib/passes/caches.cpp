#include "passes/matching.hpp"
#include "passes/passes.hpp"
#include "work/attributes.hpp"

namespace vcost::model::passes {
namespace {

/// Whether it is attention's keys or values, or the second operand of a product of activations,
/// perhaps reordered, repeated or scaled.
bool isAttendedTo(const Rewriter& graph, TensorId id, unsigned hops) {
  return std::ranges::any_of(graph.consumers(id), [&](const Operation* consumer) {
    if (consumer->is("attention")) {
      return consumer->input(1) == id || consumer->input(2) == id;
    }
    if (consumer->is("matmul")) {
      return consumer->input(1) == id && !graph[consumer->input(0)].constant;
    }
    const bool arranges = consumer->is(Trait::Movement) || consumer->is("cast") ||
                          consumer->is("dequantise") ||
                          ((consumer->is("multiply") || consumer->is("divide")) &&
                           nonScalarOperand(graph, *consumer));
    return hops != 0 && arranges && isAttendedTo(graph, consumer->output(), hops - 1);
  });
}

/// The input of the graph that a tensor is, or is a part of.
std::optional<TensorId> inputBehind(const Rewriter& graph, TensorId id) {
  for (const Operation* at = graph.producer(id); at != nullptr; at = graph.producer(id)) {
    if (!isView(*at) && !at->is("slice")) {
      return std::nullopt;
    }
    id = at->input();
  }
  return graph[id].constant ? std::nullopt : std::optional(id);
}

/// PyTorch and XLA run a program as it is written, so a concatenation there copies.
bool isProgram(const Network& network) {
  return network.runtime == "eager" || network.runtime == "xla";
}

/// A concatenation is a KV cache if it extends an input, is an output, and is attended to.
void tryConcat(Rewriter& graph, Operation& concat) {
  constexpr unsigned kMostHops = 10;
  const TensorId present = concat.output();
  if (concat.inputs.size() != 2 || graph.producer(concat.input()) != nullptr ||
      graph[concat.input()].constant || !graph.isOutput(present) ||
      !isAttendedTo(graph, present, kMostHops)) {
    return;
  }
  const std::int64_t axis = concat.integer("axis", 0);
  const Shape& shape = graph.shapeOf(present);
  graph.replace(concat, graph.before(concat).append(concat.input(), concat.input(1), axis,
                                                    shape[dimensionOf(axis, shape.size())]));
}

/// An input that is appended to is a state, with room for what it then holds.
void keepAsState(Rewriter& graph, const Operation& append) {
  const std::optional<TensorId> past = inputBehind(graph, append.input());
  if (!past || graph[*past].state) {
    return;
  }
  graph.edit(*past).state = true;
  // Any other consumer must go on seeing the shape that it knows.
  if (*past == append.input() && graph.soleConsumer(*past) == &append &&
      graph[append.output()].elements() > graph[*past].elements()) {
    graph.edit(*past).shape = graph[append.output()].shape;
  }
}

} // namespace

void keepCachesInPlace(Rewriter& graph) {
  for (Operation* operation : graph.operations()) {
    if (operation->is("concat") && !isProgram(*graph.site(*operation).network)) {
      tryConcat(graph, *operation);
    }
  }
  graph.commit();
  for (const Operation* operation : graph.operations()) {
    if (operation->is("append") && operation->has("length")) {
      keepAsState(graph, *operation);
    }
  }
}

} // namespace vcost::model::passes
