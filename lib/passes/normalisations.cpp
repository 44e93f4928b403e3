// Each of these patterns ends in a tensor that is divided by a statistic of its own rows.

#include "passes/matching.hpp"
#include "passes/passes.hpp"
#include "work/attributes.hpp"
#include "work/evaluator.hpp"

namespace vcost::model::passes {
namespace {

/// A reduction of `operand`, which has kept its axes.
struct Statistic {
  std::string function;
  TensorId operand = 0;
  AxisFlags axes;
};

/// What is divided, and by what.
struct Quotient {
  TensorId dividend = 0;
  TensorId divisor = 0;
  /// Whether it is divided by the square root of the divisor.
  bool byRoot = false;
};

/// Matches `id` as `function` of a tensor and a scalar, and gives that tensor; otherwise `id`.
TensorId withoutScalar(Match& match, TensorId id, std::string_view function) {
  Operation* producer = match.producer(id);
  const std::optional<TensorId> operand = producer != nullptr && producer->op == function
                                              ? nonScalarOperand(match.graph(), *producer)
                                              : std::nullopt;
  if (operand) {
    match.add(*producer);
  }
  return operand.value_or(id);
}

TensorId without(Match& match, TensorId id, std::string_view kind) {
  const Operation* producer = match.take(id, kind);
  return producer == nullptr ? id : producer->input();
}

/// A sum that is scaled is a mean. It may lose its axes and get them back.
std::optional<Statistic> statisticIn(Match& match, TensorId id) {
  const Rewriter& graph = match.graph();
  const auto unshaped = [&](TensorId at) {
    return without(match, without(match, at, "reshape"), "reshape");
  };
  const TensorId scaled = unshaped(id);
  const TensorId sum = withoutScalar(match, withoutScalar(match, scaled, "multiply"), "divide");
  const Operation* reduce = match.take(unshaped(sum), "reduce");
  if (reduce == nullptr || graph[reduce->output()].shape != graph[id].shape) {
    return std::nullopt;
  }
  const std::string function = reduce->text("function", "");
  if (sum != scaled && function != "sum") {
    return std::nullopt;
  }
  return Statistic{sum != scaled ? "mean" : function, reduce->input(),
                   axesIn(*reduce, graph.shapeOf(id).size())};
}

std::optional<Quotient> quotientAt(Match& match, std::size_t dividend) {
  const Operation& root = match.root();
  Quotient found{root.input(dividend), root.input(1 - dividend)};
  if (root.is("multiply")) {
    if (const Operation* rsqrt = match.take(found.divisor, "rsqrt")) {
      return Quotient{found.dividend, rsqrt->input(), true};
    }
    const Operation* inverse = match.take(found.divisor, "reciprocal");
    inverse = inverse != nullptr ? inverse : match.take(found.divisor, "divide");
    if (inverse == nullptr ||
        (inverse->is("divide") && scalarIn(match.graph(), inverse->input()) != 1)) {
      return std::nullopt;
    }
    found.divisor = inverse->input(inverse->inputs.size() - 1);
  } else if (dividend != 0) {
    return std::nullopt;
  }
  const TensorId radicand = without(match, found.divisor, "sqrt");
  return Quotient{found.dividend, radicand, radicand != found.divisor};
}

/// Matches `id` as `x - function(x)` along these axes, and gives `x`, if nothing else needs a part.
std::optional<TensorId> centred(Match& match, TensorId id, std::string_view function,
                                const AxisFlags& axes) {
  Match longer = match;
  const Operation* subtract = longer.take(id, "subtract");
  const std::optional<Statistic> centre =
      subtract == nullptr ? std::nullopt : statisticIn(longer, subtract->input(1));
  if (!centre || centre->function != function || centre->operand != subtract->input() ||
      centre->axes != axes || !longer.isClosed()) {
    return std::nullopt;
  }
  match = longer;
  return centre->operand;
}

/// Whether `squared` is the square of `x`, which may be widened or computed a second time.
bool squares(Match& match, TensorId squared, TensorId x) {
  const Operation* square = match.take(squared, "square");
  square = square != nullptr ? square : match.take(squared, "multiply");
  if (square == nullptr || square->inputs.front() != square->inputs.back()) {
    return false;
  }
  if (square->input() == x || without(match, square->input(), "cast") == x) {
    return true;
  }
  const Operation* again = match.take(square->input(), "subtract");
  const Operation* first = match.producer(x);
  return again != nullptr && first != nullptr && first->is("subtract") &&
         first->inputs == again->inputs;
}

/// Makes the consumer of the root the new root, if it is of this kind. Its other operand must be
/// a constant that is the same for every row, which it gives.
std::optional<TensorId> extendBy(Match& match, std::string_view kind, const AxisFlags& axes) {
  const Rewriter& graph = match.graph();
  const TensorId result = match.root().output();
  Operation* next = graph.soleConsumer(result);
  if (next == nullptr || next->op != kind || next->parent != match.root().parent ||
      graph[next->output()].shape != graph[result].shape) {
    return std::nullopt;
  }
  const TensorId other = next->input(next->input() == result ? next->inputs.size() - 1 : 0);
  const Shape& shape = graph.shapeOf(other);
  bool isOfColumns = graph[other].constant;
  for (std::size_t dim = 0; dim != shape.size(); ++dim) {
    isOfColumns = isOfColumns && (shape[dim] == 1 || axes[axes.size() - shape.size() + dim]);
  }
  if (kind != "cast" && !isOfColumns) {
    return std::nullopt;
  }
  match.extend(*next);
  return other;
}

void replaceBy(Rewriter& graph, const Match& match, std::string_view kind, TensorIds inputs,
               const AxisFlags& isReduced) {
  Axes axes;
  for (std::size_t dim = 0; dim != isReduced.size(); ++dim) {
    if (isReduced[dim]) {
      axes.push_back(integerOf(dim) - std::ssize(isReduced));
    }
  }
  Operation& root = match.root();
  const TensorId result = graph.before(root).apply(kind, std::move(inputs), {{"axes", axes}});
  graph.edit(result).element = graph[root.output()].element;
  graph.replace(root, result, match.others());
}

bool trySoftmax(Rewriter& graph, Match& match, const Quotient& quotient) {
  const std::optional<Statistic> sum = statisticIn(match, quotient.divisor);
  const Operation* exp = match.take(quotient.dividend, "exp");
  if (!sum || exp == nullptr || sum->function != "sum" || sum->operand != quotient.dividend ||
      !match.isClosed()) {
    return false;
  }
  const TensorId x = centred(match, exp->input(), "max", sum->axes).value_or(exp->input());
  replaceBy(graph, match, "softmax", {x}, sum->axes);
  return true;
}

bool tryNorm(Rewriter& graph, Match& match, const Quotient& quotient) {
  const std::optional<Statistic> variance =
      statisticIn(match, withoutScalar(match, quotient.divisor, "add"));
  if (!variance || variance->function != "mean" ||
      !squares(match, variance->operand, quotient.dividend) || !match.isClosed()) {
    return false;
  }
  const AxisFlags& axes = variance->axes;
  const std::optional<TensorId> uncentred = centred(match, quotient.dividend, "mean", axes);
  TensorId x = uncentred.value_or(quotient.dividend);
  // Statistics are taken in floats, whatever the rows are held in.
  if (const Operation* cast = match.producer(x); cast != nullptr && cast->is("cast") &&
                                                 match.encloses(x) &&
                                                 isFloating(graph[cast->input()].element)) {
    x = without(match, x, "cast");
  }
  const bool isCastEarly = extendBy(match, "cast", axes).has_value();
  const std::optional<TensorId> scale = extendBy(match, "multiply", axes);
  const std::optional<TensorId> shift = extendBy(match, "add", axes);
  if (!isCastEarly) {
    extendBy(match, "cast", axes);
  }
  replaceBy(graph, match, uncentred ? "layer_norm" : "rms_norm", {x, scale, shift}, axes);
  return true;
}

bool tryEndingAt(Rewriter& graph, Operation& root, std::size_t dividend) {
  if (graph[root.input(dividend)].shape != graph[root.output()].shape ||
      graph[root.input(1 - dividend)].constant) {
    return false;
  }
  Match match(graph, root);
  const std::optional<Quotient> quotient = quotientAt(match, dividend);
  return quotient && (quotient->byRoot ? tryNorm : trySoftmax)(graph, match, *quotient);
}

} // namespace

void recogniseNormalisations(Rewriter& graph) {
  for (Operation* operation : graph.operations()) {
    if (!operation->isErased && (operation->is("multiply") || operation->is("divide")) &&
        !tryEndingAt(graph, *operation, 0)) {
      tryEndingAt(graph, *operation, 1);
    }
  }
  graph.commit();
}

} // namespace vcost::model::passes
