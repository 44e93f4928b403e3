#include "frontends/transformer/architecture.hpp"

#include "core/text.hpp"
#include "frontends/transformer/family.hpp"

#include <fmt/core.h>

namespace vcost::model::transformer {
namespace {

constexpr std::uint64_t kMostLayers = 4096;
constexpr std::uint64_t kLargestCount = std::uint64_t{1} << 48;

void requireMultiple(Properties& p, std::string_view name, std::string_view of) {
  if (p.size(name) % p.size(of) != 0) {
    p[name].reject(fmt::format("a multiple of {} ({})", inQuotes(p[of].key), p.size(of).value()));
  }
}

Element floatingType(Properties& p, std::string_view name) {
  const Datum given = p[name];
  const std::optional<Element> type = parseElement(given.text.substr(given.text.rfind('.') + 1));
  if (!type || !isFloating(*type) || bitsOf(*type) < 16) {
    given.reject("float32, float16 or bfloat16");
  }
  return *type;
}

/// The function of the graph that does the same, or costs as much.
std::string activationIn(Properties& p) {
  const Datum given = p["activation"];
  if (given.text.find("gelu") != std::string_view::npos) {
    return given.text == "gelu" ? "gelu" : "gelu_tanh";
  }
  if (given.text.starts_with("relu")) {
    return "relu";
  }
  if (given.text != "silu" && !given.text.starts_with("swi")) {
    given.reject("silu, or a kind of gelu or relu");
  }
  return "swish";
}

Attention attentionIn(Properties& p, bool isLatent) {
  Attention a{.heads = p.size("heads"),
              .biasesInputs = p.flag("inputBias"),
              .biasesOutput = p.flag("outputBias")};
  if (p["headSize"].key == p["hidden"].key && p["headSize"].number < 1) {
    requireMultiple(p, "hidden", "heads");
  }
  a.headSize = p.size("headSize");
  a.valueSize = p.size("valueSize");
  if (isLatent) {
    a.queryRank = p.sizeOrZero("queryRank");
    a.latentRank = p.size("latentRank");
    a.ropeSize = p.size("ropeSize");
    a.selectedKeys = p.sizeOrZero("selectedKeys");
    a.indexHeads = p.sizeOrZero("indexHeads");
    a.indexSize = a.indexHeads == 0 ? 0 : p.size("indexSize");
    return a;
  }
  requireMultiple(p, "heads", "kvHeads");
  a.kvHeads = p.size("kvHeads");
  a.window = p.sizeOrZero("window", kLargestCount);
  a.isChunked = a.window != 0 && p.flag("chunked");
  a.rotates = p.flag("rotary");
  a.headNorm = static_cast<HeadNorm>(p.choice("headNorm", {"none", "plain", "head", "all"}));
  a.gatesOutput = p.flag("outputGate");
  a.keysAreValues = p.flag("keysAreValues");
  a.borrowsCache = p.flag("borrowsCache");
  return a;
}

StateSpace stateSpaceIn(Properties& p) {
  requireMultiple(p, "stateHeads", "stateKeyHeads");
  return {p.size("stateHeads"),    p.size("stateKeyHeads"),     p.size("stateSize"),
          p.size("stateHeadSize"), p.size("convWidth"),         p.flag("convBias"),
          p.flag("stateBias"),     floatingType(p, "stateType")};
}

FeedForward feedForwardIn(Properties& p) {
  if (!p.flag("feedForward")) {
    return {};
  }
  FeedForward f{
      .gated = p.flag("gated"), .biased = p.flag("feedForwardBias"), .activation = activationIn(p)};
  f.experts = p.flag("sparse") ? p.sizeOrZero("experts") : 0;
  if (f.experts == 0) {
    f.size = p.size("intermediate");
    return f;
  }
  f.size = p.sizeOrZero("sharedSize");
  f.expertsPerToken = p.size("expertsPerToken", f.experts.value());
  f.expertSize = p.size("expertSize");
  f.expertLatent = p.sizeOrZero("expertLatent");
  f.biasesExperts = p.flag("expertBias");
  f.gatesShared = p.flag("sharedGate");
  return f;
}

void requireKnownLayerType(const Family& family, Properties& p) {
  if (!family.layerTypes) {
    return;
  }
  const Datum type = p["layerType"];
  std::vector<std::string> known;
  for (const io::Json each : family.layerTypes->array()) {
    if (each.string() == type.text) {
      return;
    }
    known.emplace_back(each.string());
  }
  type.reject("one of " + join(known, ", "));
}

Block blockIn(Properties& p) {
  Block block{.mixer = static_cast<Mixer>(
                  p.choice("mixer", {"none", "attention", "latent", "delta", "mamba2"})),
              .feedForward = feedForwardIn(p),
              .normsMixerInput = p.flag("inputNorms"),
              .normsFeedForwardInput = p.flag("inputNorms") && !p.flag("sharesNorm"),
              .normsOutputs = p.flag("outputNorms"),
              .otherWeights = p.sizeOrZero("otherLayerWeights", kLargestCount)};
  if (block.mixer == Mixer::Attention || block.mixer == Mixer::Latent) {
    block.attention = attentionIn(p, block.mixer == Mixer::Latent);
  } else if (block.mixer != Mixer::None) {
    block.stateSpace = stateSpaceIn(p);
  }
  return block;
}

} // namespace

Architecture architectureOf(const Family& family, Properties& p) {
  Architecture model{.element = floatingType(p, "type"),
                     .vocabulary = p.size("vocabulary"),
                     .hiddenSize = p.size("hidden"),
                     .embeddingSize = p.size("embeddingSize"),
                     .positions = p.sizeOrZero("positions", kLargestCount),
                     .learnedPositions = p.sizeOrZero("learnedPositions"),
                     .layerInputSize = p.sizeOrZero("layerInputSize"),
                     .layerInputVocabulary =
                         p.sizeOrZero("layerInputSize") == 0 ? 0 : p.size("layerInputVocabulary"),
                     .otherWeights = p.sizeOrZero("otherWeights", kLargestCount),
                     .norm = static_cast<Norm>(
                         p.choice("norm", {"rms", "layer", "layer_without_shift", "plain_layer"})),
                     .hasFinalNorm = p.flag("finalNorm"),
                     .tiesEmbeddings = p.flag("tied"),
                     .biasesHead = p.flag("headBias")};
  const Count layers = p.size("layers", kMostLayers);
  for (std::uint64_t index = 0; index != layers; ++index) {
    p.setLayer(index);
    requireKnownLayerType(family, p);
    model.blocks.push_back(blockIn(p));
  }
  return model;
}

} // namespace vcost::model::transformer
