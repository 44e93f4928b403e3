#include "core/text.hpp"
#include "frontends/transformer/architecture.hpp"
#include "io/json.hpp"
#include "vcost/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace vcost::model::transformer {
namespace {

using io::Json;
using Spellings = std::initializer_list<std::string_view>;

constexpr std::uint64_t kMostLayers = 4096;
constexpr std::uint64_t kLargestSize = std::uint64_t{1} << 24;

constexpr Traits kGpt2{.norm = work::Rows::Kind::LayerNorm,
                       .gatesFeedForward = false,
                       .learnsPositions = true,
                       .biasesQkv = true,
                       .biasesOutput = true,
                       .biasesFeedForward = true,
                       .tiesEmbeddings = true};

constexpr auto kFamilies = std::to_array<std::pair<std::string_view, Traits>>({
    {"gemma2", {.normsOutputs = true, .tiesEmbeddings = true, .alternatesWindows = true}},
    {"gpt2", kGpt2},
    {"llama", {}},
    {"mistral", {}},
    {"mixtral", {}},
    {"phi3", {}},
    {"qwen2", {.biasesQkv = true}},
    {"qwen2_moe", {.biasesQkv = true}},
    {"qwen3", {.normsQueriesAndKeys = true}},
    {"qwen3_moe", {.normsQueriesAndKeys = true}},
});

/// Keys that show a kind of layer for which there is no model here.
constexpr auto kLacking = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"kv_lora_rank", "latent attention"},
    {"ssm_cfg", "state-space layers"},
    {"state_size", "state-space layers"},
    {"ssm_state_size", "state-space layers"},
    {"mamba_d_state", "state-space layers"},
    {"linear_conv_kernel_dim", "linear attention"},
    {"num_decoder_layers", "an encoder"},
    {"encoder_layers", "an encoder"},
});

class ConfigReader {
public:
  explicit ConfigReader(Json document)
      : outer_(document.object()), text_(document.find("text_config").value_or(document).object()) {
  }

  Architecture read() && {
    readFamily();
    model_.hiddenSize = size({"hidden_size", "n_embd", "d_model"});
    model_.vocabulary = size({"vocab_size"});
    model_.heads = size({"num_attention_heads", "n_head"});
    model_.kvHeads = size({"num_key_value_heads", "num_kv_heads"}, model_.heads);
    requireMultiple("num_attention_heads", model_.heads, "num_key_value_heads", model_.kvHeads);
    if (!find({"head_dim"})) {
      requireMultiple("hidden_size", model_.hiddenSize, "num_attention_heads", model_.heads);
    }
    model_.headSize = size({"head_dim"}, model_.hiddenSize / model_.heads);
    // GPT-2's feed-forward layer is four times as wide unless it says otherwise.
    model_.innerSize =
        size({"intermediate_size", "n_inner"},
             model_.traits.gatesFeedForward ? std::nullopt : std::optional(4 * model_.hiddenSize));
    if (const auto positions = find({"max_position_embeddings", "n_positions"})) {
      model_.positions = positions->count();
    }
    readOptions();
    readExperts();
    readBlocks();
    if (const auto quantisation = find({"quantization_config"})) {
      model_.quantisation = readQuantisation(quantisation->object());
    }
    return std::move(model_);
  }

private:
  /// A model with several parts keeps some of its text model's keys at the top.
  [[nodiscard]] std::optional<Json> find(Spellings spellings) const {
    for (const Json object : {text_, outer_}) {
      for (const std::string_view key : spellings) {
        if (const auto found = object.find(key)) {
          return found;
        }
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Count size(Spellings spellings, std::optional<Count> fallback = {},
                           std::uint64_t most = kLargestSize) const {
    const std::optional<Json> given = find(spellings);
    if (!given && fallback) {
      return *fallback;
    }
    if (!given) {
      throw Error(ErrorCode::BadInput, fmt::format("the key '{}' is missing", *spellings.begin()),
                  *spellings.begin());
    }
    if (given->count() == 0 || given->count() > most) {
      given->reject(fmt::format("from 1 to {}", most));
    }
    return given->count();
  }

  [[nodiscard]] bool flag(std::string_view key, bool fallback) const {
    const std::optional<Json> given = find({key});
    return given ? given->boolean() : fallback;
  }

  static void requireMultiple(std::string_view key, Count value, std::string_view of,
                              Count factor) {
    if (value % factor != 0) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("'{}' is {}, which is not a multiple of '{}' ({})", key,
                              value.value(), of, factor.value()),
                  key);
    }
  }

  void readFamily() {
    const std::optional<Json> given = find({"model_type"});
    if (!given && !find({"hidden_size", "n_embd", "d_model"})) {
      throw Error(ErrorCode::BadInput,
                  "this is not the config.json of a language model: it has no 'model_type'",
                  "model_type");
    }
    type_ = given ? given->string() : "";
    for (const auto& [key, need] : kLacking) {
      if (text_.find(key)) {
        refuse(key, need);
      }
    }
    const auto* family =
        std::ranges::find(kFamilies, type_, [](const auto& row) { return row.first; });
    if (family != kFamilies.end()) {
      model_.traits = family->second;
    } else {
      model_.traits = find({"n_embd"}) ? kGpt2 : Traits();
      model_.warnings.push_back(
          fmt::format("the model_type {} is unknown, so its layers are taken to be like {}'s",
                      inQuotes(type_), find({"n_embd"}) ? "GPT-2" : "Llama"));
    }
    if (outer_.find("text_config")) {
      model_.warnings.emplace_back("only the text model of 'text_config' is costed");
    }
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view need) const {
    throw Error(
        ErrorCode::BadInput,
        fmt::format("the model_type {} has {} ('{}'), which vcost cannot cost from a config",
                    inQuotes(type_), need, key),
        key);
  }

  void readOptions() {
    Traits& traits = model_.traits;
    traits.tiesEmbeddings = flag("tie_word_embeddings", traits.tiesEmbeddings);
    traits.biasesOutput = flag("attention_bias", false) || traits.biasesOutput;
    traits.biasesQkv = flag("qkv_bias", traits.biasesQkv || traits.biasesOutput);
    traits.biasesFeedForward = flag("mlp_bias", traits.biasesFeedForward);
    if (const auto name = find({"hidden_activation", "hidden_act", "activation_function"})) {
      const std::string_view function = name->string();
      if (function.starts_with("gelu")) {
        model_.activation = function == "gelu" ? work::Op::Gelu : work::Op::GeluTanh;
      } else if (function.starts_with("relu")) {
        model_.activation = work::Op::Relu;
      }
    }
    if (const auto name = find({"dtype", "torch_dtype"})) {
      const std::string_view text = name->string();
      const std::optional<Element> element = parseElement(text.substr(text.rfind('.') + 1));
      if (!element || !isFloating(*element) || bitsOf(*element) < 16) {
        name->reject("float32, float16 or bfloat16");
      }
      model_.element = *element;
    }
  }

  void readExperts() {
    const Spellings count{"num_local_experts", "num_experts", "n_routed_experts"};
    if (const auto given = find(count); !given || given->count() == 0) {
      return;
    }
    Experts& experts = model_.experts;
    experts.count = size(count);
    experts.perToken = size({"num_experts_per_tok"}, {}, experts.count.value());
    experts.innerSize = size({"moe_intermediate_size"}, model_.innerSize);
    if (const auto shared = find({"shared_expert_intermediate_size"})) {
      experts.sharedInnerSize = shared->count();
    }
  }

  void readBlocks() {
    const Count layers = size({"num_hidden_layers", "n_layer", "num_layers"}, {}, kMostLayers);
    const Count sparseEvery = size({"decoder_sparse_step"}, 1);
    const bool slides = flag("use_sliding_window", !type_.starts_with("qwen"));
    const Count window = slides ? size({"sliding_window"}, 0, ~std::uint64_t{0}) : 0;
    const Count fullEvery =
        size({"sliding_window_pattern"}, model_.traits.alternatesWindows ? 2 : 0);
    const std::optional<Json> firstSliding = find({"max_window_layers"});
    for (Count index = 0; index != layers; index += 1) {
      const bool isFull = (fullEvery != 0 && (index + 1) % fullEvery == 0) ||
                          (firstSliding && index < firstSliding->count());
      model_.blocks.push_back(
          {isFull ? 0 : window, model_.experts.count != 0 && (index + 1) % sparseEvery == 0});
    }
    if (const auto dense = find({"mlp_only_layers"})) {
      for (const Json index : dense->array()) {
        if (index.count() < layers) {
          model_.blocks[index.count()].hasExperts = false;
        }
      }
    }
    if (const auto types = find({"layer_types"})) {
      readLayerTypes(types->array(), window);
    }
  }

  void readLayerTypes(Json types, Count window) {
    auto block = model_.blocks.begin();
    for (const Json type : types) {
      const std::string_view name = type.string();
      if (name != "full_attention" && name != "sliding_attention" && name != "attention") {
        refuse("layer_types", fmt::format("layers of the type {}", inQuotes(name)));
      }
      if (block != model_.blocks.end()) {
        (block++)->window = name == "sliding_attention" ? window : 0;
      }
    }
  }

  /// The methods differ in where they say the same few things.
  [[nodiscard]] static Quantisation readQuantisation(Json config) {
    const std::string method =
        lowercase(config.find("quant_method") ? config.at("quant_method").string() : "");
    const auto isSet = [&](std::string_view key) {
      return config.find(key) && config.at(key).boolean();
    };
    if (method.ends_with("fp8")) {
      return {.weights = Element::F8, .quantisesActivations = true};
    }
    if (isSet("load_in_8bit")) {
      return {.weights = Element::S8};
    }
    if (isSet("load_in_4bit") || method == "mxfp4") {
      // A float for 64 weights, or a byte for 32.
      return {.weights = Element::F4, .groupSize = method == "mxfp4" ? 64U : 32U};
    }
    Quantisation found{.hasZeroPoints = method == "gptq" || method == "awq"};
    if (const auto groups = config.find("config_groups"); groups && groups->object().size() != 0) {
      const Json group = *groups->begin();
      found.quantisesActivations = group.find("input_activations").has_value();
      config = group.at("weights");
    }
    const Json bits = config.find("num_bits").value_or(config.find("w_bit").value_or(config));
    const Json width = bits.is(io::JsonKind::Object) ? config.at("bits") : bits;
    const bool isReal = config.find("type") && config.at("type").string() == "float";
    const auto element = parseElement(fmt::format("{}{}", isReal ? 'f' : 's', width.count()));
    if (!element || width.count() > 8) {
      width.reject("2, 4 or 8");
    }
    found.weights = *element;
    // A size of -1 stands for a whole column.
    if (const auto group = config.find("group_size"); group && group->real() > 0) {
      found.groupSize = group->count();
    }
    return found;
  }

  Json outer_;
  Json text_;
  std::string_view type_;
  Architecture model_;
};

std::shared_ptr<const Architecture> readConfig(Json document) {
  return std::make_shared<const Architecture>(ConfigReader(document).read());
}

} // namespace
} // namespace vcost::model::transformer

namespace vcost::model {

LanguageModel LanguageModel::fromFile(const std::string& path) {
  std::error_code ignored;
  std::filesystem::path file = path;
  if (std::filesystem::is_directory(file, ignored)) {
    file /= "config.json";
  }
  // Every model's config has the same name, and its folder has the model's.
  const std::filesystem::path folder =
      std::filesystem::absolute(file, ignored).lexically_normal().parent_path();
  return {
      (file.stem() == "config" && folder.has_filename() ? folder.filename() : file.stem()).string(),
      io::readJsonFile(file.string(), transformer::readConfig)};
}

LanguageModel LanguageModel::fromJson(std::string_view json) {
  return {"config", transformer::readConfig(io::JsonParser().parse(json))};
}

} // namespace vcost::model
