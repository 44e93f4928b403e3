// The embeddings, the stack of layers and the head.

#include "frontends/transformer/decoder.hpp"

#include "frontends/transformer/writer.hpp"
#include "work/attributes.hpp"

#include <algorithm>
#include <numeric>

namespace vcost::model::transformer {
namespace {

TensorId embed(Writer& w, std::string_view name, TensorId table) {
  return w.layer(name, "Gather",
                 [&] { return w.g.gather(table, w.g.input({w.tokens.value()}, Element::S32)); });
}

template <typename Body>
TensorId residual(Writer& w, std::string_view name, TensorId stream, bool normsInput,
                  bool normsOutput, Body body) {
  return w.module(name, [&] {
    const TensorId result = body(normsInput ? w.norm("norm", stream) : stream);
    return w.sum("residual", stream, normsOutput ? w.norm("output_norm", result) : result);
  });
}

/// For each token, an embedding for every layer: one from a table, and one from the hidden state.
TensorId layerInputs(Writer& w, TensorId hidden) {
  const Count size = w.model->layerInputSize;
  const Count layers = w.model->blocks.size();
  const TensorId own =
      embed(w, "embed_tokens_per_layer", w.weight({w.model->layerInputVocabulary, layers * size}));
  const TensorId projected = w.layer("per_layer_model_projection", "MatMul", [&] {
    return w.reshape(w.project(hidden, {"", layers * size, false, true}), {w.tokens, layers, size});
  });
  const TensorId normed = w.norm("per_layer_projection_norm", projected);
  return w.layer("add_per_layer", "Add", [&] {
    return w.g.map("add", {own, w.reshape(normed, {w.tokens, layers * size})});
  });
}

TensorId writeBlock(Writer& w, TensorId hidden, const Block& block,
                    std::optional<TensorId> inputs) {
  w.schemes = &block.schemes;
  w.otherWeights = block.otherWeights;
  const bool attends = block.mixer == Mixer::Attention || block.mixer == Mixer::Latent;
  if (block.mixer != Mixer::None) {
    hidden = residual(w, attends ? "self_attn" : "mixer", hidden, block.normsMixerInput,
                      block.normsOutputs, [&](TensorId x) {
                        const auto write =
                            block.mixer == Mixer::Latent ? writeLatentAttention : writeAttention;
                        return attends ? write(w, x, block.attention)
                                       : writeStateSpace(w, x, block.stateSpace, block.mixer);
                      });
  }
  if (block.feedForward.size + block.feedForward.experts != 0) {
    hidden = residual(w, "mlp", hidden, block.normsFeedForwardInput, block.normsOutputs,
                      [&](TensorId x) { return writeFeedForward(w, x, block.feedForward); });
  }
  if (inputs) {
    hidden = residual(w, "per_layer_input", hidden, false, true, [&](TensorId x) {
      const Count size = w.model->layerInputSize;
      const TensorId gate = w.linear("gate", x, {"layerInputGate", size, false, true});
      const TensorId gated = w.layer("gating", "Mul", [&] {
        return w.g.map("multiply", {w.g.map("gelu_tanh", {gate}), w.part(*inputs, 0, size)});
      });
      return w.linear("projection", gated,
                      {"layerInputProjection", w.model->hiddenSize, false, true});
    });
  }
  return hidden;
}

TensorId writeBlocks(Writer& w, TensorId hidden) {
  const std::optional<TensorId> inputs =
      w.model->layerInputSize == 0 ? std::nullopt : std::optional(layerInputs(w, hidden));
  const std::vector<Block>& all = w.model->blocks;
  for (auto block = all.begin(); block != all.end(); ++block) {
    const auto differs = [&](const Block& other) { return other != *block; };
    const auto from = w.pass.keepsOrder && block != all.begin() ? block - 1 : all.begin();
    const bool isIdle = block->mixer == Mixer::None && block->feedForward == FeedForward();
    if (isIdle || !std::all_of(from, block, differs)) {
      continue;
    }
    const auto end = w.pass.keepsOrder ? std::find_if(block, all.end(), differs) : all.end();
    const Count count = std::count(block, end, *block);
    hidden = w.g.named("layers")
                 .beginLoop(count.value(), {hidden}, Count(block - all.begin()).value())
                 .front();
    hidden = writeBlock(w, hidden, *block, inputs);
    w.g.end({hidden});
  }
  w.schemes = &w.model->schemes;
  return hidden;
}

/// Only each sequence's last token needs logits. Choosing among them is part of the runtime's time
/// for a step.
TensorId writeHead(Writer& w, TensorId hidden, TensorId table) {
  const Architecture& model = *w.model;
  return w.layer("lm_head", "MatMul", [&] {
    const Count size = model.embeddingSize;
    const Attributes ofLast{{"shape", listOf(Writer::shapeOf({w.pass.batch, 1, size}))},
                            {"view", 1}};
    const TensorId last =
        w.pass.trains
            ? hidden
            : w.reshape(w.g.apply("slice", {w.reshape(hidden, {w.pass.batch, w.pass.tokens, size})},
                                  ofLast),
                        {w.pass.batch, size});
    const TensorId logits = model.tiesEmbeddings ? w.g.matmul(last, w.g.transpose(table, {1, 0}))
                                                 : w.project(last, {"head", model.vocabulary});
    return model.biasesHead ? w.g.map("add", {logits, w.weight({model.vocabulary})}) : logits;
  });
}

} // namespace

bool sharesEvenly(const Architecture& model, Count devices) {
  return std::ranges::all_of(model.blocks, [&](const Block& block) {
    const Count heads = block.attention.heads + block.stateSpace.heads;
    const Count kvHeads = max(1, block.attention.kvHeads);
    return heads % devices == 0 && max(devices, kvHeads) % min(devices, kvHeads) == 0;
  });
}

Count expertsOf(const Architecture& model) {
  std::uint64_t common = 0;
  for (const Block& block : model.blocks) {
    common = std::gcd(common, block.feedForward.experts.value());
  }
  return common;
}

Network decoderGraph(const Architecture& model, const DecoderPass& pass) {
  Writer w(model, pass);
  const bool projects = model.embeddingSize != model.hiddenSize;
  const TensorId table = w.weight({model.vocabulary, model.embeddingSize});
  TensorId hidden = embed(w, "embed_tokens", table);
  if (projects) {
    hidden = w.linear("project_in", hidden, {"", model.hiddenSize, false, true});
  }
  if (model.learnedPositions != 0) {
    hidden =
        w.sum("add_positions", hidden,
              embed(w, "embed_positions", w.weight({model.learnedPositions, model.hiddenSize})));
  }
  hidden = writeBlocks(w, hidden);
  w.otherWeights = model.otherWeights;
  hidden = model.hasFinalNorm ? w.norm("norm", hidden) : hidden;
  if (projects) {
    hidden = w.linear("project_out", hidden, {"", model.embeddingSize, false, true});
  }
  w.g.output(model.hasHead ? writeHead(w, hidden, table) : hidden);
  Network network = std::move(w.g).network();
  network.warnings = model.warnings;
  return network;
}

} // namespace vcost::model::transformer
