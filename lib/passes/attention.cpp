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
      : graph_(&graph), match_(graph, softmax), softmaxInput_(softmax.input()) {}

  /// Replaces the pattern around the softmax with one attention operation, or gives null.
  Operation* rewrite(Evaluator& evaluator) {
    const Shape& shape = graph_->shapeOf(softmaxInput_);
    const AxisFlags axes = axesIn(match_.root(), shape.size());
    if (shape.empty() || !axes.back() || std::ranges::count(axes, true) != 1 ||
        (*graph_)[softmaxInput_].elements() == 0 || !findScoreProduct(softmaxInput_) ||
        !findValueProduct() || !match_.isClosed()) {
      return nullptr;
    }
    return replace(evaluator);
  }

private:
  /// A mask or a bias, and the scores that it is applied to.
  struct MaskOperand {
    TensorId tensor;
    TensorId scores;
  };

  [[nodiscard]] bool holdsScores(TensorId id) const {
    const Tensor& tensor = (*graph_)[id];
    return !tensor.constant && tensor.elements() == (*graph_)[softmaxInput_].elements() &&
           !tensor.extents().empty() &&
           tensor.extents().back() == graph_->shapeOf(softmaxInput_).back();
  }

  [[nodiscard]] bool multipliesActivations(const Operation& operation) const {
    return operation.is("matmul") && !(*graph_)[operation.input(1)].constant &&
           isFloating((*graph_)[operation.input()].element) &&
           graph_->shapeOf(operation.input(0)).size() > 1 &&
           graph_->shapeOf(operation.input(1)).size() > 1;
  }

  bool findScoreProduct(TensorId id) {
    Operation* producer = match_.producer(id);
    if (producer == nullptr || !holdsScores(id) || !match_.encloses(id) ||
        match_.all().size() == kMostOperationsInAttention) {
      return false;
    }
    const Match before = match_;
    match_.add(*producer);
    if (multipliesActivations(*producer)) {
      scoreProduct_ = producer;
      return true;
    }
    for (const std::size_t index : scoreOperandsOf(*producer)) {
      if (findScoreProduct(producer->input(index))) {
        for (std::size_t other = 0; other != producer->inputs.size(); ++other) {
          if (other != index && producer->is(Trait::Elementwise) &&
              !isScalar((*graph_)[producer->input(other)])) {
            maskOperands_.push_back({producer->input(other), id});
          }
        }
        return true;
      }
    }
    match_ = before;
    return false;
  }

  /// PyTorch gives zeros for a row that is wholly masked, in place of NaN.
  [[nodiscard]] Operation* takeNanGuard(TensorId weights) {
    const std::span consumers = graph_->consumers(weights);
    const auto select = std::ranges::find(consumers, "select", &Operation::op);
    const bool guards = consumers.size() == 2 && select != consumers.end() &&
                        (*select)->input(2) == weights && isScalar((*graph_)[(*select)->input(1)]);
    const Operation* test = guards ? match_.take((*select)->input(0), "is_nan") : nullptr;
    return test != nullptr && test->input() == weights ? *select : nullptr;
  }

  bool findValueProduct() {
    while (match_.all().size() < 2 * kMostOperationsInAttention) {
      const TensorId weights = match_.root().output();
      Operation* guard = takeNanGuard(weights);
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
          !(next->is("multiply") && nonScalarOperand(*graph_, *next) == weights)) {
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
    Operation& valueProduct = match_.root();
    const Shape scores = inFourDimensions(graph_->shapeOf(scoreProduct_->output()));
    const std::uint64_t size = graph_->shapeOf(scoreProduct_->input(0)).back();
    const std::uint64_t valueSize = graph_->shapeOf(valueProduct.input(1)).back();
    const Count rows = volumeOf(std::span(scores).first(3));
    const Count sets =
        (*graph_)[scoreProduct_->input(1)].elements() / max(1, Count(size) * scores[3]);
    const std::uint64_t batch = sets % scores[0] == 0 ? scores[0] : 1;
    const std::uint64_t kvHeads = (sets / batch).value();
    if ((*graph_)[scoreProduct_->input(0)].elements() != rows * size || kvHeads == 0 ||
        scores[1] % kvHeads != 0 ||
        (*graph_)[valueProduct.output()].elements() != rows * valueSize ||
        (*graph_)[valueProduct.input(1)].elements() != sets * scores[3] * valueSize) {
      return nullptr;
    }
    evaluator.assume(scoreProduct_->output(), 0);
    const std::optional<SampledMask> sampled =
        maskOperands_.empty() ? std::nullopt : sampleMask(scores, [&](std::uint64_t position) {
          return evaluator.at(softmaxInput_, position);
        });

    graph_->before(valueProduct);
    const TensorId queries =
        reshaped(scoreProduct_->input(0), {scores[0], scores[1], scores[2], size});
    const TensorId keys = viewed(graph_->transpose(
        reshaped(scoreProduct_->input(1), {batch, kvHeads, size, scores[3]}), {0, 1, 3, 2}));
    const TensorId values = reshaped(valueProduct.input(1), {batch, kvHeads, scores[3], valueSize});
    TensorIds masks;
    for (const auto& [tensor, maskedScores] :
         sampled && sampled->isExact ? std::vector<MaskOperand>() : maskOperands_) {
      const Shape& shape = graph_->shapeOf(maskedScores);
      masks.emplace_back(
          shape == scores ? tensor : reshaped(viewed(graph_->broadcast(tensor, shape)), scores));
    }
    const TensorId result =
        graph_->attention(queries, keys, values, sampled ? sampled->mask : Mask());
    Operation& attention = *graph_->producer(result);
    for (const std::optional<TensorId> mask : masks) {
      graph_->setInput(attention, attention.inputs.size(), mask);
    }
    if (valueProduct.has("multiplies")) {
      attention.attributes["multiplies"] = valueProduct.attributes["multiplies"];
    }
    graph_->replaceUses(valueProduct.output(),
                        reshaped(result, graph_->shapeOf(valueProduct.output())));
    for (Operation* part : match_.all()) {
      Rewriter::moveSources(*part, attention);
      graph_->erase(*part);
    }
    std::ranges::for_each(maskOperands_,
                          [&](const MaskOperand& each) { graph_->eraseIfUnused(each.tensor); });
    return &attention;
  }

  Rewriter* graph_;
  Match match_;
  TensorId softmaxInput_; ///< The operand of the softmax.
  Operation* scoreProduct_ = nullptr;
  std::vector<MaskOperand> maskOperands_;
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
  if (sampled->isExact) {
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
