// How the forward pass of training differs from that of inference.

#include "passes/training/training.hpp"
#include "work/attributes.hpp"
#include "work/steps.hpp"
#include "work/tasks.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

/// Attention as two products and a softmax. The heads of a group share one product.
TensorId spelledAttention(Rewriter& graph, const Operation& attention) {
  const Shape queries = graph.shapeOf(attention.input(0));
  const Shape keys = graph.shapeOf(attention.input(1));
  const std::uint64_t rows = queries[1] / keys[1] * queries[2];
  const TensorId grouped =
      graph.reshape(attention.input(0), {queries[0], keys[1], rows, queries[3]});
  const TensorId scores =
      graph.matmul(grouped, graph.apply("transpose", {attention.input(1)},
                                        {{"order", Axes{0, 1, 3, 2}}, {"view", 1}}));
  const TensorId summed = graph.matmul(graph.softmax(scores), attention.input(2));
  return graph.reshape(graph.apply("copy", {summed}), graph.shapeOf(attention.output()));
}

/// The result waits for a pass that sums over the batch.
void addStatistics(Rewriter& graph, Operation& norm) {
  Axes axes{0};
  for (std::size_t dim = 2; dim < graph.shapeOf(norm.input()).size(); ++dim) {
    axes.push_back(integerOf(dim));
  }
  const TensorId sums = graph.before(norm).reduce("sum_of_squares", norm.input(), axes);
  graph.setInput(norm, 3, graph.barrier(sums));
}

/// Max pooling saves the index of each maximum: under a compiler a byte for its place in the
/// window, and in PyTorch 64 bits for its place in the image.
void addIndices(Rewriter& graph, Operation& pool, Element element) {
  const TensorId plain = pool.output();
  const TensorId indices = graph.after(pool).cast(plain, element);
  const TensorId marked = graph.map("multiply", {plain, indices});
  graph.edit(marked).splitBy = graph[plain].splitBy;
  graph.replaceUses(plain, marked);
  graph.setInput(*graph.producer(indices), 0, plain);
}

/// The operations that a constant comes from, if they do more than move and convert trained
/// weights.
std::vector<const Operation*> arithmeticBehind(const Rewriter& graph, TensorId constant) {
  std::vector<const Operation*> all;
  bool computes = false;
  for (TensorIds pending{constant}; !pending.empty();) {
    const std::optional<TensorId> id = pending.back();
    pending.pop_back();
    const Operation* producer = id && graph[*id].constant ? graph.producer(*id) : nullptr;
    if (producer != nullptr && !producer->is("loop") && std::ranges::count(all, producer) == 0 &&
        !weightsIn(graph, id.value_or(0)).empty()) {
      all.push_back(producer);
      pending.insert(pending.end(), producer->inputs.begin(), producer->inputs.end());
      computes = computes || !(producer->is(Trait::Movement) || producer->is("cast") ||
                               producer->is("derived") || producer->op.ends_with("quantise"));
    }
  }
  all.resize(computes ? all.size() : 0);
  return all;
}

/// Weights change with each step, so nothing can be computed from them ahead of time.
void unfoldWeights(Rewriter& graph) {
  const auto unfold = [&](const Operation& operation) {
    for (const std::optional<TensorId> id : operation.outputs) {
      if (id) {
        graph.edit(*id).constant = false;
      }
    }
  };
  for (const Operation* operation : graph.operations()) {
    for (const std::optional<TensorId> id : operation->inputs) {
      if (id && graph[*id].constant && !isConstant(graph, *operation)) {
        std::ranges::for_each(arithmeticBehind(graph, *id),
                              [&](const Operation* each) { unfold(*each); });
      }
    }
  }
}

} // namespace

void multiplyNarrow(Rewriter& graph, Element element) {
  const bool hasLoops = std::ranges::count(graph.operations(), "loop", &Node::op) != 0;
  for (Operation* operation : graph.operations()) {
    const bool multiplies = operation->is("matmul") || operation->is("expert_matmul") ||
                            operation->is(Trait::Convolution);
    if (multiplies && graph[operation->input(1)].constant && !graph[operation->output()].constant &&
        (operation->parent != nullptr || !hasLoops)) {
      operation->attributes["multiplies"] = attributeOf(element);
      operation->attributes["weightBits"] = bitsOf(element); // A narrow copy is made once a step.
    }
  }
}

void prepareForward(Rewriter& graph, TrainingStep& step) {
  unfoldWeights(graph);
  for (Operation* operation : graph.operations()) {
    step.assign(graph, Role::Forward);
    if (!hasShapes(graph.site(*operation))) {
      continue;
    }
    if (operation->is("batch_norm") && graph.shapeOf(operation->input()).size() > 1) {
      addStatistics(graph, *operation);
    } else if (operation->is("pool") && operation->text("function", "") == "max") {
      addIndices(graph, *operation, step.runtime->fusions.chains ? Element::S8 : Element::S64);
    } else if (operation->is("attention") && step.runtime->fusions.attention) {
      step.roles[operation->output()] = Role::Attention;
    } else if (operation->is("attention")) {
      const TensorId result = spelledAttention(graph.before(*operation), *operation);
      for (TensorId id = step.roles.size(); id != graph.tensorCount(); ++id) {
        graph.edit(id).splitBy = graph[operation->output()].splitBy;
      }
      step.assign(graph, Role::Attention);
      graph.replace(*operation, result);
    }
  }
  step.assign(graph, Role::Forward);
  graph.commit();
}

} // namespace vcost::model::passes
