#include "passes/attention_operands.hpp"

#include "passes/matching.hpp"
#include "work/kinds/kinds.hpp"

#include <numeric>

namespace vcost::model::passes {
namespace {

constexpr std::size_t kHeads = 1;

/// An operand of attention, as a strided view of `source`.
struct Strided {
  /// From the operand back to the source.
  std::vector<Operation*> chain;
  TensorId source = 0;
  /// Of the operand, before its heads are repeated for grouped queries.
  Shape shape{};
  /// Its dimensions, from the outermost in the source.
  std::vector<std::size_t> order{};
};

/// The tensor that an operation only arranges or scales.
std::optional<TensorId> arrangedBy(const Rewriter& graph, const Operation& operation,
                                   bool mayRepeat) {
  if (operation.is("multiply") || operation.is("divide")) {
    return nonScalarOperand(graph, operation);
  }
  const bool arranges = operation.is("reshape") || operation.is("transpose") ||
                        (mayRepeat && operation.is("broadcast"));
  return arranges ? operation.inputs.front() : std::nullopt;
}

/// Traces sample elements back through the chain. False unless each dimension has one stride.
bool findOrder(const Rewriter& graph, const Shape& operand, Strided& strided) {
  const std::uint64_t repeats = (volumeOf(operand) / graph[strided.source].elements()).value();
  if (operand[kHeads] % repeats != 0) {
    return false;
  }
  strided.shape = operand;
  strided.shape[kHeads] /= repeats;
  const auto sourceOf = [&](Shape at, std::uint64_t repeat) {
    at[kHeads] = (at[kHeads] * repeats) + repeat;
    std::uint64_t position = kinds::positionOf(at, operand);
    const auto follow = [&](std::size_t /*input*/, std::uint64_t from) {
      position = from;
      return 0.0;
    };
    for (const Operation* link : strided.chain) {
      if (link->is(Trait::Movement)) {
        link->rules->evaluate(graph.site(*link), position, follow);
      }
    }
    return position;
  };
  Shape strides(operand.size());
  for (std::size_t dim = 0; dim != strides.size(); ++dim) {
    Shape unit(operand.size());
    unit[dim] = 1;
    strides[dim] = strided.shape[dim] == 1 ? ~std::uint64_t{0} : sourceOf(unit, 0);
  }
  strided.order.resize(operand.size());
  std::iota(strided.order.begin(), strided.order.end(), 0);
  std::ranges::stable_sort(strided.order, std::greater(),
                           [&](std::size_t d) { return strides[d]; });
  return std::ranges::all_of(std::array{1U, 2U, 3U, 7U}, [&](std::uint64_t divisor) {
    Shape at;
    std::ranges::transform(strided.shape, std::back_inserter(at), [&](std::uint64_t extent) {
      return extent - 1 - ((extent - 1) / divisor / 2);
    });
    std::uint64_t wanted = 0;
    for (const std::size_t dim : strided.order) {
      wanted = (wanted * strided.shape[dim]) + at[dim];
    }
    return sourceOf(at, 0) == wanted && sourceOf(at, repeats - 1) == wanted;
  });
}

/// The longest chain that strides can stand for; it may be empty.
Strided stridedOperand(const Rewriter& graph, Operation& attention, std::size_t index,
                       bool mayRepeat) {
  constexpr std::size_t kLongestChain = 12;
  const TensorId operand = attention.input(index);
  Strided strided{{}, operand};
  std::vector<TensorId> sources{operand};
  while (strided.chain.size() != kLongestChain && graph[operand].elements() != 0) {
    Operation* producer = graph.producer(sources.back());
    const bool isOwn = producer != nullptr && producer->parent == attention.parent &&
                       graph.consumers(sources.back()).size() == 1 &&
                       !graph.isOutput(sources.back()) && !graph[sources.back()].constant;
    const auto source = isOwn ? arrangedBy(graph, *producer, mayRepeat) : std::nullopt;
    if (!source) {
      break;
    }
    strided.chain.push_back(producer);
    sources.push_back(*source);
  }
  const auto isFree = [](const Operation* link) { return isView(*link); };
  for (; !std::ranges::all_of(strided.chain, isFree); strided.chain.pop_back()) {
    strided.source = sources[strided.chain.size()];
    if (findOrder(graph, graph.shapeOf(operand), strided)) {
      return strided;
    }
  }
  return {{}, operand, graph.shapeOf(operand)};
}

void readStrided(Rewriter& graph, Operation& attention, std::size_t index, const Strided& strided) {
  if (strided.chain.empty()) {
    return;
  }
  Shape stored;
  Axes order(strided.order.size());
  for (const std::size_t dim : strided.order) {
    order[dim] = std::ssize(stored);
    stored.push_back(strided.shape[dim]);
  }
  graph.before(attention);
  TensorId operand = strided.source;
  if (graph.shapeOf(operand) != strided.shape || !std::ranges::is_sorted(order)) {
    operand = graph.shapeOf(operand) == stored ? operand : graph.reshape(operand, stored);
    operand = graph.apply("transpose", {operand}, {{"order", order}, {"view", 1}});
  }
  graph.setInput(attention, index, operand);
  for (Operation* link : strided.chain) {
    Rewriter::moveSources(*link, attention);
    graph.erase(*link);
  }
}

void writeInPlace(Rewriter& graph, Operation& attention) {
  Operation* next = graph.soleConsumer(attention.output());
  while (next != nullptr && next->is("reshape")) {
    next = graph.soleConsumer(next->output());
  }
  if (next != nullptr && next->is("transpose") && next->parent == attention.parent &&
      !next->has("view")) {
    next->attributes["view"] = 1;
    Rewriter::moveSources(*next, attention);
  }
}

} // namespace

void readInPlace(Rewriter& graph, Operation& attention) {
  readStrided(graph, attention, 0, stridedOperand(graph, attention, 0, false));
  for (const bool mayRepeat : {true, false}) {
    const Strided keys = stridedOperand(graph, attention, 1, mayRepeat);
    const Strided values = stridedOperand(graph, attention, 2, mayRepeat);
    if (keys.shape[kHeads] == values.shape[kHeads]) {
      readStrided(graph, attention, 1, keys);
      readStrided(graph, attention, 2, values);
      break;
    }
  }
  writeInPlace(graph, attention);
}

} // namespace vcost::model::passes
