// Attention is a product, a few functions of its scores, a softmax along the keys, and a product
// that sums over them.

#include "passes/attention_operands.hpp"
#include "passes/masks.hpp"
#include "passes/matching.hpp"
#include "passes/passes.hpp"
#include "work/evaluator.hpp"
#include "work/kinds/kinds.hpp"
#include "work/tasks.hpp"

#include <cmath>

namespace vcost::model::passes {
namespace {

constexpr std::size_t kMostOperationsInAttention = 16;
constexpr std::size_t kAttended = 3; // Queries, keys and values.

bool isAmong(std::string_view op, std::initializer_list<std::string_view> kinds) {
  return std::ranges::count(kinds, op) != 0;
}

/// Which operands of an operation may be the scores: it scales, caps, masks or converts them.
Few scoreOperandsOf(const Operation& operation) {
  if (isAmong(operation.op, {"add", "multiply", "maximum", "minimum"})) {
    return {0, 1};
  }
  if (operation.is("select")) {
    return {1, 2};
  }
  const bool passesThem = isAmong(
      operation.op, {"subtract", "divide", "tanh", "cast", "reshape", "quantise", "dequantise"});
  return passesThem ? Few{0} : Few();
}

/// [batch, heads, rows, columns], for a shape of any rank from two.
Shape inFourDimensions(const Shape& shape) {
  const std::span leading = std::span(shape).first(shape.size() - 2);
  const std::uint64_t batch = leading.size() > 1 ? leading.front() : 1;
  return {batch, volumeOf(leading.subspan(leading.size() > 1 ? 1 : 0)).value(),
          shape[shape.size() - 2], shape.back()};
}

class AttentionPattern {
public:
  AttentionPattern(Rewriter& graph, Operation& softmax)
      : graph_(&graph), match_(graph, softmax), masked_(softmax.input()) {}

  /// Null unless the softmax is attention's, which then takes the place of its operations.
  Operation* rewrite(Evaluator& evaluator) {
    const Shape& shape = graph_->shapeOf(masked_);
    const AxisFlags axes = axesIn(match_.root(), shape.size());
    if (shape.empty() || !axes.back() || std::ranges::count(axes, true) != 1 ||
        (*graph_)[masked_].elements() == 0 || !findScoring(masked_) || !findWeighing() ||
        !match_.isClosed()) {
      return nullptr;
    }
    return replace(evaluator);
  }

private:
  /// A tensor beside the scores, and the shape that they have there.
  struct Beside {
    TensorId tensor;
    TensorId scores;
  };

  [[nodiscard]] bool holdsScores(TensorId id) const {
    const Tensor& tensor = (*graph_)[id];
    return !tensor.constant && tensor.elements() == (*graph_)[masked_].elements() &&
           !tensor.extents().empty() && tensor.extents().back() == graph_->shapeOf(masked_).back();
  }

  [[nodiscard]] bool multipliesActivations(const Operation& operation) const {
    return operation.is("matmul") && !(*graph_)[operation.input(1)].constant &&
           isFloating((*graph_)[operation.input()].element) &&
           graph_->shapeOf(operation.input(0)).size() > 1 &&
           graph_->shapeOf(operation.input(1)).size() > 1;
  }

  bool findScoring(TensorId id) {
    Operation* producer = match_.producer(id);
    if (producer == nullptr || !holdsScores(id) || !match_.encloses(id) ||
        match_.all().size() == kMostOperationsInAttention) {
      return false;
    }
    const Match shorter = match_;
    match_.add(*producer);
    if (multipliesActivations(*producer)) {
      scoring_ = producer;
      return true;
    }
    for (const std::size_t index : scoreOperandsOf(*producer)) {
      if (findScoring(producer->input(index))) {
        for (std::size_t other = 0; other != producer->inputs.size(); ++other) {
          if (other != index && producer->is(Trait::Elementwise) &&
              !isScalar((*graph_)[producer->input(other)])) {
            besides_.push_back({producer->input(other), id});
          }
        }
        return true;
      }
    }
    match_ = shorter;
    return false;
  }

  /// PyTorch gives zeros for a row that is wholly masked, in place of NaN.
  [[nodiscard]] Operation* takeGuard(TensorId weights) {
    const std::span consumers = graph_->consumers(weights);
    const auto select = std::ranges::find(consumers, "select", &Operation::op);
    const bool guards = consumers.size() == 2 && select != consumers.end() &&
                        (*select)->input(2) == weights && isScalar((*graph_)[(*select)->input(1)]);
    const Operation* test = guards ? match_.take((*select)->input(0), "is_nan") : nullptr;
    return test != nullptr && test->input() == weights ? *select : nullptr;
  }

  bool findWeighing() {
    while (match_.all().size() < 2 * kMostOperationsInAttention) {
      const TensorId weights = match_.root().output();
      Operation* guard = takeGuard(weights);
      Operation* next = guard != nullptr ? guard : graph_->soleConsumer(weights);
      if (next == nullptr || next->parent != match_.root().parent || !holdsScores(weights)) {
        break;
      }
      match_.extend(*next);
      if (multipliesActivations(*next)) {
        return next->input(0) == weights && next->input(1) != weights;
      }
      const bool converts = isAmong(next->op, {"cast", "reshape", "quantise", "dequantise"}) &&
                            next->input() == weights;
      if (guard == nullptr && !converts &&
          !(next->is("multiply") && besideScalar(*graph_, *next) == weights)) {
        break;
      }
    }
    return false;
  }

  TensorId reshaped(TensorId id, const Shape& shape) {
    return graph_->shapeOf(id) == shape ? id : graph_->reshape(id, shape);
  }

  TensorId viewed(TensorId id) {
    graph_->producer(id)->attributes["view"] = 1;
    return id;
  }

  Operation* replace(Evaluator& evaluator) {
    Operation& weighing = match_.root();
    const Shape scores = inFourDimensions(graph_->shapeOf(scoring_->output()));
    const std::uint64_t size = graph_->shapeOf(scoring_->input(0)).back();
    const std::uint64_t valueSize = graph_->shapeOf(weighing.input(1)).back();
    const Count rows = volumeOf(std::span(scores).first(3));
    const Count sets = (*graph_)[scoring_->input(1)].elements() / max(1, Count(size) * scores[3]);
    const std::uint64_t batch = sets % scores[0] == 0 ? scores[0] : 1;
    const std::uint64_t kvHeads = (sets / batch).value();
    if ((*graph_)[scoring_->input(0)].elements() != rows * size || kvHeads == 0 ||
        scores[1] % kvHeads != 0 || (*graph_)[weighing.output()].elements() != rows * valueSize ||
        (*graph_)[weighing.input(1)].elements() != sets * scores[3] * valueSize) {
      return nullptr;
    }
    evaluator.assume(scoring_->output(), 0);
    const std::optional<SampledMask> sampled =
        besides_.empty() ? std::nullopt : sampleMask(scores, [&](std::uint64_t position) {
          return evaluator.at(masked_, position);
        });

    graph_->before(weighing);
    const TensorId queries = reshaped(scoring_->input(0), {scores[0], scores[1], scores[2], size});
    const TensorId keys = viewed(graph_->transpose(
        reshaped(scoring_->input(1), {batch, kvHeads, size, scores[3]}), {0, 1, 3, 2}));
    const TensorId values = reshaped(weighing.input(1), {batch, kvHeads, scores[3], valueSize});
    TensorIds masks;
    for (const auto& [tensor, beside] :
         sampled && sampled->isAll ? std::vector<Beside>() : besides_) {
      const Shape& shape = graph_->shapeOf(beside);
      masks.emplace_back(
          shape == scores ? tensor : reshaped(viewed(graph_->broadcast(tensor, shape)), scores));
    }
    const TensorId result =
        graph_->attention(queries, keys, values, sampled ? sampled->mask : Mask());
    Operation& attention = *graph_->producer(result);
    for (const std::optional<TensorId> mask : masks) {
      graph_->setInput(attention, attention.inputs.size(), mask);
    }
    if (weighing.has("multiplies")) {
      attention.attributes["multiplies"] = weighing.attributes["multiplies"];
    }
    graph_->replaceUses(weighing.output(), reshaped(result, graph_->shapeOf(weighing.output())));
    for (Operation* part : match_.all()) {
      Rewriter::moveSources(*part, attention);
      graph_->erase(*part);
    }
    std::ranges::for_each(besides_,
                          [&](const Beside& each) { graph_->eraseIfUnused(each.tensor); });
    return &attention;
  }

  Rewriter* graph_;
  Match match_;
  TensorId masked_; ///< The operand of the softmax.
  Operation* scoring_ = nullptr;
  std::vector<Beside> besides_;
};

/// The mask of an attention operation is true for a key that is seen, or is added to its score.
void sampleOwnMask(Rewriter& graph, Operation& attention, Evaluator& evaluator) {
  if (attention.inputs.size() != kAttended + 1 || attention.has("window")) {
    return;
  }
  const TensorId mask = attention.input(kAttended);
  Shape scores = graph.shapeOf(attention.input(0));
  scores.back() = graph.shapeOf(attention.input(1))[2];
  const bool isCausal = attention.integer("causal", 0) != 0;
  const std::optional<SampledMask> sampled = sampleMask(scores, [&](std::uint64_t position) {
    const Shape at = kinds::coordinatesOf(position, scores);
    const double value = evaluator.at(mask, kinds::positionOf(at, graph.shapeOf(mask)));
    const bool isFlag = !isFloating(graph[mask].element) && !std::isnan(value);
    const bool isHidden =
        (isFlag && value == 0) || (isCausal && at[3] + scores[2] > at[2] + scores[3]);
    const double addend = isFlag ? 0 : value;
    return isHidden ? -std::numeric_limits<double>::infinity() : addend;
  });
  if (!sampled) {
    return;
  }
  attention.attributes["causal"] = sampled->mask.causal ? 1 : 0;
  if (sampled->mask.window != 0) {
    attention.attributes["window"] = integerOf(sampled->mask.window);
  }
  if (sampled->isAll) {
    graph.setInput(attention, kAttended, std::nullopt);
    graph.eraseIfUnused(mask);
  }
}

} // namespace

void recogniseAttention(Rewriter& graph) {
  Evaluator evaluator(graph);
  for (Operation* operation : graph.operations()) {
    Operation* attention = nullptr;
    if (!operation->isErased && operation->is("attention")) {
      sampleOwnMask(graph, *operation, evaluator);
      attention = operation;
    } else if (!operation->isErased && operation->is("softmax")) {
      attention = AttentionPattern(graph, *operation).rewrite(evaluator);
    }
    if (attention != nullptr) {
      readInPlace(graph, *attention);
    }
  }
  graph.commit();
}

} // namespace vcost::model::passes
