#include "passes/matching.hpp"
#include "passes/passes.hpp"
#include "work/attributes.hpp"

#include <numeric>
#include <ranges>

namespace vcost::model::passes {
namespace {

bool isQuantised(Element element) { return element != Element::Bool && bitsOf(element) <= 8; }

/// A constant, and then the largest operand of each producer, back to the stored weights.
std::vector<TensorId> producerChainOf(const Rewriter& graph, TensorId constant) {
  constexpr std::size_t kLongestProducerChain = 16;
  const auto size = [&](std::optional<TensorId> id) {
    return id && graph[*id].constant && graph[*id].shape ? graph[*id].elements() : 0;
  };
  std::vector<TensorId> chain{constant};
  for (const Operation* at = graph.producer(constant);
       at != nullptr && !at->is("loop") && chain.size() != kLongestProducerChain;
       at = graph.producer(chain.back())) {
    const auto largest = std::ranges::max_element(at->inputs, {}, size);
    if (largest == at->inputs.end() || size(*largest) == 0) {
      break;
    }
    chain.push_back(largest->value_or(0));
  }
  return chain;
}

/// The narrowest type that a tensor's values have had.
Element narrowestOf(const Rewriter& graph, TensorId id) {
  const auto width = [&](TensorId each) { return bitsOf(graph[each].element); };
  if (graph[id].constant) {
    return graph[std::ranges::min(producerChainOf(graph, id), {}, width)].element;
  }
  const Operation* producer = graph.producer(behindViews(graph, id));
  return graph[producer != nullptr && producer->is("dequantise") ? producer->input() : id].element;
}

/// The operation's work if that has MACs, and otherwise none.
Work productsOf(const Rewriter& graph, const Operation& operation) {
  if (operation.is(Trait::Elementwise) || operation.is(Trait::Movement) ||
      !graph.site(operation).hasInput(0)) {
    return {};
  }
  Work work = workOf(graph.site(operation), operation.rules);
  if (macsOf(work) == 0) {
    work.clear();
  }
  return work;
}

void narrowWeights(Rewriter& graph, TensorId id, Element element) {
  if (graph[id].constant && graph.shapeOf(id).size() > 1) {
    Tensor& stored = graph.edit(producerChainOf(graph, id).back());
    if (isFloating(stored.element) && bitsOf(stored.element) > bitsOf(element)) {
      stored.element = element;
    }
  }
}

/// Kernels widen only their second operand, so W x is computed as the transpose of x' W'.
void putWeightsSecond(Rewriter& graph, Operation& product) {
  const TensorId weights = product.input(0);
  const TensorId x = product.input(1);
  if (!graph[weights].constant || graph[x].constant || !isQuantised(narrowestOf(graph, weights)) ||
      graph.shapeOf(weights).size() < 2) {
    return;
  }
  const auto flipped = [&](TensorId id) {
    Axes order(graph.shapeOf(id).size());
    std::iota(order.begin(), order.end(), 0);
    std::iter_swap(order.rbegin(), order.rbegin() + 1);
    return graph.apply("transpose", {id}, {{"order", order}, {"view", 1}});
  };
  graph.before(product);
  const bool isVector = graph.shapeOf(x).size() == 1;
  const TensorId rows = isVector ? x : flipped(x);
  const TensorId result = graph.apply("matmul", {rows, flipped(weights)}, product.attributes);
  graph.replace(product, isVector ? result : flipped(result));
}

void quantiseProduct(const Rewriter& graph, Operation& product) {
  const Element first = narrowestOf(graph, product.input(0));
  const Element second = narrowestOf(graph, product.input(1));
  if (isQuantised(second) && graph[product.input(1)].constant) {
    product.attributes.emplace("weightBits", bitsOf(second));
  }
  if (isQuantised(first) && isQuantised(second)) {
    product.attributes["multiplies"] = attributeOf(bitsOf(first) < bitsOf(second) ? second : first);
  }
}

/// Whether its consumers could read the narrow values: the scales must be ready when those are.
bool isReadInPlace(const Rewriter& graph, const Operation& dequantise) {
  return !graph.isOutput(dequantise.output()) && !graph[dequantise.output()].constant &&
         (graph[dequantise.input(1)].constant || graph.producer(dequantise.input(1)) == nullptr ||
          graph.producer(dequantise.input(1)) == graph.producer(dequantise.input(0)));
}

} // namespace

void narrowProducts(Rewriter& graph, Element element) {
  for (Operation* operation : graph.operations()) {
    const Work work = productsOf(graph, *operation);
    if (work.empty() || !isFloating(graph[operation->input()].element) ||
        isRecurrence(*operation) ||
        bitsOf(elementIn(*operation, "multiplies", element)) < bitsOf(element)) {
      continue;
    }
    operation->attributes["multiplies"] = attributeOf(element);
    // A recurrent layer has several matrices. After those of one product come its biases.
    const std::size_t matrices =
        firstOf<work::Repeat>(work) == nullptr ? 2 : operation->inputs.size();
    for (const std::optional<TensorId> id : operation->inputs | std::views::take(matrices)) {
      if (id && firstOf<work::Attention>(work) == nullptr) {
        narrowWeights(graph, *id, element);
      }
    }
  }
}

void quantiseProducts(Rewriter& graph, const std::function<bool(Element)>& reads) {
  if (std::ranges::none_of(std::views::iota(TensorId{0}, graph.tensorCount()),
                           [&](TensorId id) { return isQuantised(graph[id].element); })) {
    return;
  }
  for (Operation* operation : graph.operations()) {
    if (operation->is("matmul") && hasShapes(graph.site(*operation))) {
      putWeightsSecond(graph, *operation);
    }
  }
  graph.commit();
  for (Operation* operation : graph.operations()) {
    const Work work = productsOf(graph, *operation);
    if (firstOf<work::Product>(work) != nullptr && graph.site(*operation).hasInput(1)) {
      quantiseProduct(graph, *operation);
    }
  }
  for (Operation* operation : graph.operations()) {
    if (operation->is("dequantise") && isReadInPlace(graph, *operation) &&
        reads(graph[operation->input()].element)) {
      operation->attributes["view"] = 1;
    }
  }
}

} // namespace vcost::model::passes
