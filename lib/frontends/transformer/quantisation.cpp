#include "frontends/transformer/quantisation.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace vcost::model::transformer {
namespace {

using io::Json;
using enum Element;

/// Keys that list modules which stay as they are.
constexpr std::string_view kExclusionKeys =
    "ignore exclude_modules modules_to_not_convert ignored_layers llm_int8_skip_modules";
/// Keys that tell how a checkpoint was made or is run, and not what it holds.
constexpr std::string_view kIgnoredKeys =
    "quant_method producer version meta format quantization_status global_compression_ratio "
    "transform_config sparsity_config fmt scale_fmt activation_scheme activation_scale_ub "
    "dequantize "
    "backend do_fuse fuse_max_seq_len modules_to_fuse exllama_config use_exllama disable_exllama "
    "exllama_version use_cuda_fp16 checkpoint_format pack_dtype pack_impl damp_percent "
    "damp_auto_increment desc_act act_group_aware static_groups true_sequential sym mse dataset "
    "tokenizer batch_size pad_token_id model_seqlen max_input_length cache_block_outputs "
    "model_name_or_path model_file_base_name is_marlin_format block_name_to_quantize "
    "module_name_preceding_first_block bnb_4bit_compute_dtype bnb_4bit_quant_storage "
    "bnb_4bit_quant_type llm_int8_threshold llm_int8_enable_fp32_cpu_offload _load_in_4bit "
    "_load_in_8bit has_zero_point pre_quant_scale kv_cache_scheme kv_cache_quant_algo";

/// Null, false, or an empty list or object.
bool isFalsy(Json value) { return !Datum::of(value).isTrue(); }

bool isSet(Json config, std::string_view key) {
  return config.find(key) && config.at(key).boolean();
}

std::string textAt(Json config, std::string_view key) {
  return config.find(key) ? lowercase(config.at(key).string()) : "";
}

[[noreturn]] void refuseKey(std::string_view key) {
  throw Error(ErrorCode::BadInput,
              fmt::format("the key {} is about quantisation, but vcost does not understand it; "
                          "take it out and state the weights' type",
                          inQuotes(key)),
              key);
}

void requireKnownKeys(Json config, std::string_view own) {
  const auto lists = [](std::string_view words, std::string_view key) {
    return std::ranges::count(split(words, ' '), key) != 0;
  };
  for (const Json member : config) {
    const std::string_view key = member.key();
    if (!isFalsy(member) && !lists(own, key) && !lists(kExclusionKeys, key) &&
        !lists(kIgnoredKeys, key)) {
      refuseKey(key);
    }
  }
  const std::optional<Json> sparsity = config.find("sparsity_config");
  if (sparsity && !isFalsy(*sparsity) && textAt(sparsity->object(), "format") != "dense") {
    refuseKey("sparsity_config");
  }
}

Count blockExtent(Json extent) {
  if (extent.count() == 0) {
    extent.reject("above 0");
  }
  return extent.count();
}

/// A size of -1 stands for all the rows.
Count groupSizeIn(Json config, std::string_view key, Count usual) {
  const std::optional<Json> size = config.find(key);
  if (!size) {
    return usual;
  }
  return size->real() == -1 ? 0 : blockExtent(*size);
}

/// It is listed as [columns, rows].
void readBlock(Json block, Scheme& scheme) {
  if (block.array().size() != 2) {
    block.reject("a list of two sizes");
  }
  scheme.groupColumns = blockExtent(*block.begin());
  scheme.groupRows = blockExtent(*++block.begin());
}

Scheme ofIntegers(Json bits) {
  const std::uint64_t width = bits.count();
  if (width < 2 || width > 8) {
    bits.reject("from 2 to 8");
  }
  const Element wider = width > 4 ? S8 : S4;
  const Element type = width == 2 ? S2 : wider;
  return {.weights = type, .packedBits = width == bitsOf(type) ? 0 : static_cast<unsigned>(width)};
}

/// Of the weights, the activations or the cache, as compressed-tensors describes them.
Scheme ofArguments(Json arguments) {
  const Json bits = arguments.object().at("num_bits");
  const std::string type = textAt(arguments, "type");
  if (type != "float" && type != "int" && !type.empty()) {
    arguments.at("type").reject("int or float");
  }
  if (type == "float" && bits.count() != 4 && bits.count() != 8) {
    bits.reject("4 or 8");
  }
  Scheme scheme = ofIntegers(bits);
  scheme.groupRows = groupSizeIn(arguments, "group_size", 0);
  if (const std::optional<Json> block = arguments.find("block_structure")) {
    readBlock(*block, scheme);
  }
  scheme.hasZeroPoints = arguments.find("symmetric") && !isSet(arguments, "symmetric");
  if (scheme.groupRows != 0 || textAt(arguments, "strategy") == "channel") {
    scheme.scales = F16;
  }
  if (type == "float") {
    scheme.weights = bits.count() == 4 ? F4 : F8;
    // NVFP4's scales are 8-bit floats, and those of the MX formats are exponents.
    const bool isMicroscaled =
        scheme.groupColumns == 1 && (scheme.groupRows == 16 || scheme.groupRows == 32);
    scheme.scales = isMicroscaled ? F8 : scheme.scales;
  }
  return scheme;
}

std::optional<Scheme> ofAlgorithm(Json config) {
  const Json name = config.at("quant_algo");
  const Count group = groupSizeIn(config, "group_size", 128);
  const bool zeros = isSet(config, "has_zero_point");
  const std::initializer_list<std::pair<std::string_view, Scheme>> known{
      {"fp8", {.weights = F8, .activations = F8}},
      {"fp8_per_channel_per_token", {F8, 0, F32, 0, 1, false, F8}},
      {"fp8_pb_wo", {F8, 0, F32, 128, 128, false, F8}},
      {"fp8_block_scales", {F8, 0, F32, 128, 128, false, F8}},
      {"mxfp8", {F8, 0, F8, 32, 1, false, F8}},
      {"mxfp4", {F4, 0, F8, 32, 1, false, F4}},
      {"w4a8_mxfp4_fp8", {F4, 0, F8, 32, 1, false, F8}},
      {"nvfp4", kNvfp4},
      {"nvfp4_awq", kNvfp4},
      {"w4a8_nvfp4_fp8", {F4, 0, F8, 32, 1, false, F8}},
      {"w4a16_nvfp4", {F4, 0, F8, 16}},
      {"w4a16_awq", {S4, 0, F16, group, 1, zeros}},
      {"int4_awq", {S4, 0, F16, group, 1, zeros}},
      {"w4a8_awq", {S4, 0, F16, group, 1, zeros, F8}},
      {"w8a16", {S8, 0, F16}},
      {"w8a8_sq_per_channel", {S8, 0, F32, 0, 1, false, S8}}};
  const std::string algorithm = lowercase(name.string());
  const auto* found =
      std::ranges::find_if(known, [&](const auto& each) { return each.first == algorithm; });
  if (found == known.end() && algorithm != "mixed_precision") {
    name.reject("an algorithm that vcost knows, such as FP8, NVFP4, MXFP8 or W4A16_AWQ");
  }
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

} // namespace

Quantisation::Quantisation(Json config) {
  const std::string method = textAt(config.object(), "quant_method");
  if (config.find("quant_algo") || method.starts_with("modelopt")) {
    readModelOpt(config);
  } else if (method == "compressed-tensors" || method == "compressed_tensors" ||
             (method.empty() && config.find("config_groups"))) {
    readGroups(config);
  } else if (method == "fp8" || method == "fbgemm_fp8") {
    readFp8(config);
  } else if (method == "gptq" || method == "awq" ||
             (method.empty() && (config.find("bits") || config.find("w_bit")))) {
    readPacked(config, method == "awq" || config.find("w_bit"));
  } else if (method == "bitsandbytes" ||
             (method.empty() && (config.find("load_in_4bit") || config.find("load_in_8bit")))) {
    readBitsAndBytes(config);
  } else if (method == "mxfp4") {
    requireKnownKeys(config, "");
    default_ = {.weights = F4, .scales = F8, .groupRows = 32};
  } else {
    config.at("quant_method")
        .reject("a method that vcost knows: modelopt, compressed-tensors, fp8, fbgemm_fp8, awq, "
                "gptq, bitsandbytes or mxfp4");
  }
  for (const std::string_view key : split(kExclusionKeys, ' ')) {
    excluded_.addAll(config.find(key));
  }
  readCache(config);
}

void Quantisation::readFp8(Json config) {
  requireKnownKeys(config, "weight_block_size");
  Scheme scheme{.weights = F8, .activations = F8};
  if (const std::optional<Json> block = config.find("weight_block_size")) {
    readBlock(*block, scheme);
  }
  if (scheme.groupRows != 0 || textAt(config, "quant_method") == "fbgemm_fp8") {
    scheme.scales = F32;
  }
  default_ = scheme;
}

void Quantisation::readPacked(Json config, bool isAwq) {
  requireKnownKeys(config, "bits w_bit group_size q_group_size zero_point lm_head");
  Scheme scheme = ofIntegers(config.at(config.find("w_bit") ? "w_bit" : "bits"));
  scheme.scales = F16;
  scheme.groupRows = groupSizeIn(config, "group_size", groupSizeIn(config, "q_group_size", 128));
  // GPTQ stores its zero points even if they are all alike.
  scheme.hasZeroPoints = !isAwq || !config.find("zero_point") || isSet(config, "zero_point");
  default_ = scheme;
  coversHead_ = isSet(config, "lm_head");
}

void Quantisation::readBitsAndBytes(Json config) {
  requireKnownKeys(config, "load_in_4bit load_in_8bit bnb_4bit_use_double_quant");
  if (isSet(config, "load_in_8bit")) {
    default_ = {.weights = S8, .scales = F32};
  } else if (isSet(config, "load_in_4bit")) {
    default_ = {.weights = F4,
                .scales = isSet(config, "bnb_4bit_use_double_quant") ? S8 : F32,
                .groupRows = 64};
  }
}

void Quantisation::readGroups(Json config) {
  requireKnownKeys(config, "config_groups");
  coversHead_ = true;
  const std::optional<Json> groups = config.find("config_groups");
  if (!groups) {
    return;
  }
  for (const Json group : groups->object()) {
    Scheme scheme = ofArguments(group.object().at("weights"));
    if (const std::optional<Json> inputs = group.find("input_activations");
        inputs && !isFalsy(*inputs)) {
      scheme.activations = ofArguments(*inputs).weights;
    }
    schemes_.push_back(scheme);
    if (!group.find("targets")) {
      default_ = scheme;
      continue;
    }
    for (const Json target : group.at("targets").array()) {
      if (target.string() == "Linear") {
        default_ = scheme;
      } else if (!target.string().empty() &&
                 std::isupper(static_cast<unsigned char>(target.string().front())) != 0) {
        target.reject("Linear, or the name of a module");
      } else {
        targeted_.add(target.string(), "targets", schemes_.size() - 1);
      }
    }
  }
}

/// Its `config_groups` only say again what the algorithms do.
void Quantisation::readModelOpt(Json config) {
  requireKnownKeys(config, "quant_algo group_size config_groups quantized_layers");
  if (!config.find("quant_algo")) {
    readGroups(config);
    return;
  }
  default_ = ofAlgorithm(config);
  if (!default_) {
    for (const Json layer : config.at("quantized_layers").object()) {
      if (const std::optional<Scheme> scheme = ofAlgorithm(layer.object())) {
        targeted_.add(layer.key(), "quantized_layers", schemes_.size());
        schemes_.push_back(*scheme);
      }
    }
  }
}

void Quantisation::readCache(Json config) {
  for (const char* key : {"kv_cache_quant_algo", "kv_cache_scheme"}) {
    const std::optional<Json> given = config.find(key);
    if (given && given->is(io::JsonKind::Object)) {
      cache_ = ofArguments(*given).weights;
    } else if (given && lowercase(given->string()) != "none") {
      cache_ = lowercase(given->string()) == "nvfp4" ? F4 : parseElement(given->string());
      if (!cache_) {
        given->reject("FP8, INT8 or NVFP4");
      }
    }
  }
}

std::optional<Scheme> Quantisation::schemeAt(std::span<const std::string> paths,
                                             std::optional<std::uint64_t> layer) const {
  if (excluded_.find(paths, layer)) {
    return std::nullopt;
  }
  const std::optional<Scheme> usual = layer || coversHead_ ? default_ : std::nullopt;
  const std::optional<std::size_t> chosen = targeted_.find(paths, layer);
  return chosen ? schemes_[*chosen] : usual;
}

void Quantisation::requireUniformExperts(const std::vector<std::string>& paths, std::uint64_t layer,
                                         Count experts) const {
  constexpr std::uint64_t kMostExperts = 1U << 17U;
  constexpr std::string_view kFirst = "experts.0.";
  if ((layer + 1) * experts > kMostExperts) {
    throw Error(ErrorCode::Limit, fmt::format("a quantisation that names single experts may have "
                                              "{} of them in all",
                                              kMostExperts));
  }
  const std::optional<Scheme> first = schemeAt(paths, layer);
  for (std::uint64_t expert = 1; expert < experts; ++expert) {
    std::vector<std::string> own = paths;
    for (std::string& path : own) {
      if (const std::size_t at = path.find(kFirst); at != std::string::npos) {
        path.replace(at, kFirst.size(), fmt::format("experts.{}.", expert));
      }
    }
    if (schemeAt(own, layer) != first) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("{} and {} are quantised differently, but the experts of a layer "
                              "must all be stored alike; list all of them or none",
                              inQuotes(paths.front()), inQuotes(own.front())),
                  "quantization_config");
    }
  }
}

Schemes Quantisation::schemesOf(const Family& family, std::optional<std::uint64_t> layer,
                                Count experts) const {
  Schemes schemes;
  std::vector<std::string> paths;
  for (const auto& [role, names] : family.names) {
    if (role == "layers" || (role == "head") == layer.has_value()) {
      continue;
    }
    paths.clear();
    for (const Json name : names.array()) {
      if (!layer) {
        paths.emplace_back(name.string());
        continue;
      }
      for (const Json prefix : family.names.at("layers").array()) {
        paths.push_back(fmt::format("{}.{}.{}", prefix.string(), *layer, name.string()));
      }
    }
    if (layer && role.starts_with("expert") &&
        (targeted_.namesExperts() || excluded_.namesExperts())) {
      requireUniformExperts(paths, *layer, experts);
    }
    if (const std::optional<Scheme> scheme = schemeAt(paths, layer)) {
      schemes.emplace(role, *scheme);
    }
  }
  return schemes;
}

std::optional<Json> quantisationIn(Json config) {
  std::optional<Json> found;
  for (const Json member : config) {
    const std::string key = lowercase(member.key());
    if (isFalsy(member)) {
      continue;
    }
    if (key == "quantization_config" || key == "compression_config") {
      found = member.object();
    } else if (key.find("quant") != std::string::npos || key == "expert_dtype") {
      refuseKey(member.key());
    }
  }
  return found;
}

} // namespace vcost::model::transformer
