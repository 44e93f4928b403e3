#include "frontends/transformer/decoder.hpp"

#include "work/operations.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model::transformer {
namespace {

using work::Op;

/// Experts that take `rows` rows among them. A dense layer is one expert.
struct Spread {
  Count rows;
  Count experts = 1;
  Count touched = 1;
};

/// Writes the steps as the model's own code has them, and leaves fusing them to the passes.
class DecoderWriter {
public:
  DecoderWriter(const Architecture& model, const DecoderPass& pass)
      : model_(&model), traits_(&model.traits), pass_(pass), type_(typeOf(model.element)),
        tokens_(pass.batch * pass.tokens) {}

  WorkGraph write() && {
    const DataId table = constant({model_->vocabulary, model_->hiddenSize}, model_->element);
    DataId hidden = embed("embed_tokens", table);
    if (traits_->learnsPositions) {
      const DataId places = constant({model_->positions, model_->hiddenSize}, model_->element);
      hidden = map("add_positions", Op::Add, {hidden, embed("embed_positions", places)});
    }
    const std::vector<Block>& blocks = model_->blocks;
    for (auto block = blocks.begin(); block != blocks.end(); ++block) {
      if (pass_.isUnrolled || std::find(blocks.begin(), block, *block) == block) {
        repeats_ = pass_.isUnrolled ? 1 : std::ranges::count(blocks, *block);
        module_ = repeats_ == 1
                      ? fmt::format("layers.{}/", block - blocks.begin())
                      : fmt::format("layers.{}+{}/", block - blocks.begin(), repeats_.value() - 1);
        hidden = layer(hidden, *block);
      }
    }
    repeats_ = 1;
    module_.clear();
    // Only the last token of each sequence needs logits.
    const DataId last = graph_.add(WorkTensor{.element = model_->element,
                                              .shape = shapeOf({pass_.batch, model_->hiddenSize}),
                                              .viewOf = norm("norm", hidden, model_->hiddenSize)});
    const DataId head = traits_->tiesEmbeddings
                            ? table
                            : constant({model_->vocabulary, model_->hiddenSize}, model_->element);
    // Choosing a token from them is part of the runtime's time for a step.
    graph_.outputs = {add("lm_head", "MatMul",
                          {productOf({pass_.batch}, model_->hiddenSize, model_->vocabulary)},
                          {last, head}, {pass_.batch, model_->vocabulary})};
    graph_.warnings = model_->warnings;
    return std::move(graph_);
  }

private:
  using Extents = std::initializer_list<Count>;

  static Shape shapeOf(Extents extents) {
    Shape shape;
    std::ranges::transform(extents, std::back_inserter(shape), &Count::value);
    return shape;
  }

  [[nodiscard]] Count columnsOf(DataId id) const {
    return graph_[id].shape.value_or(Shape{1}).back();
  }
  [[nodiscard]] Count rowsOf(DataId id) const { return graph_[id].elements() / columnsOf(id); }

  DataId constant(Extents extents, Element element) {
    return graph_.add(WorkTensor{
        .element = element, .shape = shapeOf(extents), .constant = true, .copies = repeats_});
  }

  DataId add(std::string_view name, std::string_view op, Work operations, std::vector<DataId> reads,
             Extents result) {
    const DataId written = graph_.add(WorkTensor{model_->element, shapeOf(result)});
    const SourceId source = graph_.add(Layer{.name = module_ + std::string(name),
                                             .op = std::string(op),
                                             .outputShape = shapeOf(result),
                                             .macs = (repeats_ * macsOf(operations)).value()});
    graph_.steps.push_back(
        {std::move(operations), std::move(reads), {written}, {source}, repeats_});
    return written;
  }

  DataId embed(std::string_view name, DataId table) {
    const DataId indices = graph_.add(WorkTensor{Element::S32, shapeOf({tokens_})});
    return add(name, "Gather", {work::Gather{type_, tokens_, model_->hiddenSize, rowsOf(table)}},
               {table, indices}, {tokens_, model_->hiddenSize});
  }

  DataId map(std::string_view name, Op op, const std::vector<DataId>& operands) {
    const DataId first = operands.front();
    const Count elements = graph_[first].elements();
    const std::string_view binary = op == Op::Add ? "Add" : "Mul";
    return add(name, operands.size() == 1 ? "Activation" : binary,
               {work::Map{op, type_, elements, elements, operands.size() > 1}}, operands,
               {rowsOf(first), columnsOf(first)});
  }

  DataId norm(std::string_view name, DataId input, Count columns) {
    const bool centres = traits_->norm == work::Rows::Kind::LayerNorm;
    return add(name, centres ? "LayerNormalization" : "RMSNormalization",
               {work::Rows{traits_->norm, type_, graph_[input].elements() / columns, columns, true,
                           centres}},
               {input, constant({centres ? 2 : 1, columns}, model_->element)},
               {rowsOf(input), columnsOf(input)});
  }

  [[nodiscard]] work::Product productOf(const Spread& spread, Count k, Count n) const {
    return {.operation = planner::Matmul{ceilDiv(spread.rows, spread.touched).value(), k.value(),
                                         n.value(), spread.touched.value()},
            .type = type_,
            .macs = spread.rows * k * n};
  }

  DataId weights(Count experts, Count k, Count n) {
    if (!model_->quantisation) {
      return constant({experts, k, n}, model_->element);
    }
    const Quantisation stored = *model_->quantisation;
    std::vector<DataId> parts{constant({experts, k, n}, stored.weights)};
    if (stored.groupSize != 0) {
      parts.push_back(constant({experts, ceilDiv(k, stored.groupSize), n}, Element::F16));
      if (stored.hasZeroPoints) {
        parts.push_back(constant({experts, ceilDiv(k, stored.groupSize), n}, stored.weights));
      }
    }
    const DataId whole = constant({experts, k, n}, stored.weights);
    graph_[whole].madeFrom = std::move(parts);
    return whole;
  }

  DataId linear(std::string_view name, DataId input, Count n, bool biased, const Spread& spread) {
    const Count k = columnsOf(input);
    Work operations{productOf(spread, k, n)};
    std::vector<DataId> reads{input, weights(spread.experts, k, n)};
    if (biased) {
      operations.emplace_back(work::Map{Op::Add, type_, spread.rows * n, n, true});
      reads.push_back(constant({spread.experts * n}, model_->element));
    }
    const DataId result =
        add(name, "MatMul", std::move(operations), std::move(reads), {spread.rows, n});
    if (model_->quantisation && model_->quantisation->quantisesActivations) {
      graph_.steps.back().productElement = model_->quantisation->weights;
    }
    return result;
  }

  /// Queries or keys, ready for attention.
  DataId positioned(std::string_view part, DataId input, Count heads) {
    DataId result = linear(fmt::format("self_attn/{}_proj", part), input, heads * model_->headSize,
                           traits_->biasesQkv, {tokens_});
    if (traits_->normsQueriesAndKeys) {
      result = norm(fmt::format("self_attn/{}_norm", part), result, model_->headSize);
    }
    if (traits_->learnsPositions) {
      return result;
    }
    const Count elements = graph_[result].elements();
    const work::Map scale{Op::Multiply, type_, elements, pass_.tokens * model_->headSize};
    return add(fmt::format("self_attn/{}_rotary", part), "RotaryEmbedding",
               {work::Move{graph_[result].bytes()}, scale, scale,
                work::Map{Op::Add, type_, elements, elements}},
               {result}, {tokens_, columnsOf(result)});
  }

  DataId attention(DataId input, Count window) {
    const Architecture& m = *model_;
    const DataId queries = positioned("q", input, m.heads);
    const DataId keys = positioned("k", input, m.kvHeads);
    const DataId values =
        linear("self_attn/v_proj", input, m.kvHeads * m.headSize, traits_->biasesQkv, {tokens_});
    const DataId heads =
        add("self_attn/attention", "Attention",
            {work::Attention{type_, pass_.batch, pass_.tokens, pass_.context, m.heads, m.kvHeads,
                             m.headSize, m.headSize, true, window}},
            {queries, keys, values}, {tokens_, m.heads * m.headSize});
    const Count kept = window == 0 ? pass_.capacity : min(window, pass_.capacity);
    const DataId cache =
        graph_.add(WorkTensor{.element = pass_.cache,
                              .shape = shapeOf({2, pass_.batch, m.kvHeads, kept, m.headSize}),
                              .isCache = true,
                              .copies = repeats_});
    graph_.steps.back().writes.push_back(cache);
    return linear("self_attn/o_proj", heads, m.hiddenSize, traits_->biasesOutput, {tokens_});
  }

  DataId feedForward(const std::string& name, DataId input, Count inner, const Spread& spread) {
    const bool biased = traits_->biasesFeedForward;
    const bool gates = traits_->gatesFeedForward;
    const DataId first =
        linear(name + (gates ? "/gate_proj" : "/up_proj"), input, inner, biased, spread);
    DataId active = map(name + "/act", model_->activation, {first});
    if (gates) {
      active = map(name + "/gating", Op::Multiply,
                   {active, linear(name + "/up_proj", input, inner, biased, spread)});
    }
    return linear(name + "/down_proj", active, model_->hiddenSize, biased, spread);
  }

  DataId mixture(DataId input) {
    const Experts& experts = model_->experts;
    const Count hidden = model_->hiddenSize;
    const DataId scores =
        add("mlp/router", "MatMul", {productOf({tokens_}, hidden, experts.count)},
            {input, constant({hidden, experts.count}, model_->element)}, {tokens_, experts.count});
    graph_.steps.back().role = Role::Routing;
    const DataId choices =
        add("mlp/top_k", "Softmax",
            {work::Rows{.type = type_, .rows = tokens_, .columns = experts.count}}, {scores},
            {tokens_, experts.perToken});
    const Spread spread{tokens_ * experts.perToken, experts.count,
                        busyExperts(experts.count, experts.perToken, tokens_)};
    const DataId dealt =
        add("mlp/dispatch", "Gather", {work::Gather{type_, spread.rows, hidden, tokens_}},
            {input, choices}, {spread.rows, hidden});
    const DataId mixed = feedForward("mlp/experts", dealt, experts.innerSize, spread);
    // A token's results are summed before any device sends them.
    graph_.steps.back().operations.emplace_back(
        work::Reduce{work::Reduce::Kind::Sum, type_, tokens_ * hidden, experts.perToken});
    graph_.sources.back().outputShape = graph_[mixed].shape = shapeOf({tokens_, hidden});
    if (experts.sharedInnerSize == 0) {
      return mixed;
    }
    return map(
        "mlp/add_shared", Op::Add,
        {mixed, feedForward("mlp/shared_expert", input, experts.sharedInnerSize, {tokens_})});
  }

  DataId layer(DataId input, const Block& block) {
    const Count size = model_->hiddenSize;
    const auto onto = [&](DataId stream, const std::string& name, DataId result) {
      return map(
          name + "/residual", Op::Add,
          {stream, traits_->normsOutputs ? norm(name + "/output_norm", result, size) : result});
    };
    const DataId attended =
        onto(input, "self_attn", attention(norm("self_attn/norm", input, size), block.window));
    const DataId normed = norm("mlp/norm", attended, size);
    return onto(attended, "mlp",
                block.hasExperts ? mixture(normed)
                                 : feedForward("mlp", normed, model_->innerSize, {tokens_}));
  }

  const Architecture* model_;
  const Traits* traits_;
  DecoderPass pass_;
  Type type_;
  Count tokens_; ///< Of the whole batch.
  WorkGraph graph_;
  std::string module_;
  Count repeats_ = 1;
};

} // namespace

WorkGraph toWork(const Architecture& model, const DecoderPass& pass) {
  return DecoderWriter(model, pass).write();
}

} // namespace vcost::model::transformer
