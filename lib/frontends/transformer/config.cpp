// Finds a config's text model, its family and its quantisation.

#include "frontends/transformer/config.hpp"

#include "core/text.hpp"
#include "frontends/transformer/quantisation.hpp"
#include "vcost/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace vcost::model::transformer {
namespace {

std::string_view typeIn(io::Json config) {
  return config.find("model_type") ? config.at("model_type").string() : "";
}

io::Json textModelIn(io::Json config) {
  for (const char* key : {"text_config", "llm_config", "language_config"}) {
    if (const std::optional<io::Json> inner = config.find(key)) {
      return inner->object();
    }
  }
  return config;
}

Family familyOf(std::string_view type, const FamilyChoice& choice, std::optional<io::Json> own) {
  if (!choice.like.empty()) {
    std::optional<Family> like = Family::named(choice.like, own);
    if (!like) {
      throw Error(ErrorCode::BadInput,
                  Message{Hint{"like"},
                          fmt::format(" is {}, which is no family; {}", inQuotes(choice.like),
                                      suggest(choice.like, "families", Family::builtinNames()))},
                  "like");
    }
    return std::move(*like);
  }
  if (type.empty()) {
    throw Error(ErrorCode::BadInput,
                "this is not the config.json of a language model: it has no 'model_type'",
                "model_type");
  }
  std::optional<Family> family = Family::named(type, own);
  if (!family) {
    throw Error(
        ErrorCode::BadInput,
        Message{fmt::format("the model_type {} is unknown. Name a family whose layers it has with ",
                            inQuotes(type)),
                Hint{"like"}, ", describe it in a family file for ", Hint{"family"},
                ", or capture its module with vcost.torch"},
        "model_type");
  }
  return std::move(*family);
}

/// A class such as MistralModel or LlamaForSequenceClassification has none.
bool hasLanguageHead(io::Json config) {
  const std::optional<io::Json> classes = config.find("architectures");
  if (!classes || classes->array().size() == 0) {
    return true;
  }
  const std::string_view name = (*classes->begin()).string();
  const bool isBare =
      name.ends_with("Model") && !name.ends_with("LMHeadModel") && !name.ends_with("ChatModel");
  return !isBare && !name.ends_with("Classification") && !name.ends_with("QuestionAnswering");
}

void quantise(Architecture& model, const Family& family, io::Json config) {
  const Quantisation quantisation(config);
  model.cache = quantisation.cache();
  model.schemes = quantisation.schemesOf(family, std::nullopt);
  for (std::size_t layer = 0; layer != model.blocks.size(); ++layer) {
    model.blocks[layer].schemes =
        quantisation.schemesOf(family, layer, model.blocks[layer].feedForward.experts);
  }
}

/// Some tools describe their quantisation only in a file beside the config.
void quantiseAsBeside(Architecture& model, const Family& family,
                      const std::filesystem::path& folder) {
  for (const char* name : {"hf_quant_config.json", "quantize_config.json", "quant_config.json"}) {
    if (std::error_code ignored; std::filesystem::exists(folder / name, ignored)) {
      io::readJsonFile((folder / name).string(), [&](io::Json document) {
        quantise(model, family, document.object().find("quantization").value_or(document));
      });
      return;
    }
  }
}

std::shared_ptr<const Architecture> readConfig(std::string_view json, const FamilyChoice& choice,
                                               std::optional<io::Json> own,
                                               const std::optional<std::filesystem::path>& folder) {
  const std::string finite = withFiniteNumbers(std::string(json));
  io::JsonParser parser;
  const io::Json outer = parser.parse(finite).object();
  const io::Json text = textModelIn(outer);
  const std::string_view type = typeIn(text).empty() ? typeIn(outer) : typeIn(text);
  const Family family = familyOf(type, choice, own);
  Properties properties(family, outer, text);
  if (const Datum refusal = properties["refusal"]; refusal.isTrue()) {
    throw Error(ErrorCode::BadInput,
                fmt::format("the model_type {} {}; vcost.torch can capture its module",
                            inQuotes(type), printable(refusal.text)),
                "model_type");
  }
  Architecture model = architectureOf(family, properties);
  model.isGuessed = !choice.like.empty() && choice.like != type;
  if (model.isGuessed) {
    model.warnings.push_back(
        fmt::format("the model_type {} is costed like {}, so the figures are rough", inQuotes(type),
                    inQuotes(choice.like)));
  }
  if (const std::string_view whole = typeIn(outer);
      !whole.empty() && whole != type && !Family::named(whole, own)) {
    model.warnings.push_back(fmt::format("the model_type {} is unknown, so its text model is taken "
                                         "to be a plain {}",
                                         inQuotes(whole), inQuotes(type)));
  }
  if (outer.find("vision_config") || outer.find("audio_config") || text.begin() != outer.begin()) {
    model.warnings.emplace_back(
        "only the text model is costed; any vision tower or audio encoder is left out");
  }
  model.hasHead = hasLanguageHead(outer);
  if (!model.hasHead) {
    model.warnings.push_back(fmt::format("{} has no language head, so it is costed without one; "
                                         "only its first token's time has a meaning",
                                         inQuotes((*outer.at("architectures").begin()).string())));
  }
  const std::optional<io::Json> ofText = quantisationIn(text);
  if (const std::optional<io::Json> stated =
          quantisationIn(outer) ? quantisationIn(outer) : ofText) {
    quantise(model, family, *stated);
  } else if (folder) {
    quantiseAsBeside(model, family, *folder);
  }
  return std::make_shared<const Architecture>(std::move(model));
}

/// The user's families, if there is a file of them.
struct OwnFamilies {
  explicit OwnFamilies(const std::string& path) {
    if (path.empty()) {
      return;
    }
    text = io::readText(path);
    try {
      Family::check(root.emplace(parser.parse(text)));
    } catch (const Error& error) {
      throw error.within(path);
    }
  }

  std::string text;
  io::JsonParser parser;
  std::optional<io::Json> root;
};

} // namespace

std::string withFiniteNumbers(std::string json) {
  constexpr std::array<std::string_view, 3> kWords{"Infinity", "-Infinity", "NaN"};
  std::string quoted;
  std::size_t copied = 0;
  bool isInText = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const std::string_view rest = std::string_view(json).substr(at);
    const auto* word =
        std::ranges::find_if(kWords, [&](std::string_view each) { return rest.starts_with(each); });
    isInText = isInText != rest.starts_with('"');
    if (isInText) {
      at += rest.starts_with('\\') ? 1 : 0;
    } else if (word != kWords.end()) {
      quoted.append(json, copied, at - copied).append(1, '"').append(*word).append(1, '"');
      copied = at + word->size();
      at = copied - 1;
    }
  }
  return json.replace(0, copied, quoted);
}

} // namespace vcost::model::transformer

namespace vcost::model {

LanguageModel LanguageModel::fromFile(const std::string& path, const FamilyChoice& family) {
  std::error_code ignored;
  std::filesystem::path file = path;
  if (std::filesystem::is_directory(file, ignored)) {
    file /= "config.json";
  }
  // Every model's config has the same name, and its folder has the model's.
  const std::filesystem::path folder =
      std::filesystem::absolute(file, ignored).lexically_normal().parent_path();
  const bool isInOwnFolder = file.stem() == "config";
  const transformer::OwnFamilies own(family.file);
  const std::string json = io::readText(file.string());
  try {
    return {(isInOwnFolder && folder.has_filename() ? folder.filename() : file.stem()).string(),
            transformer::readConfig(json, family, own.root,
                                    isInOwnFolder ? std::optional(folder) : std::nullopt)};
  } catch (const Error& error) {
    throw error.within(file.string());
  }
}

LanguageModel LanguageModel::fromJson(std::string_view json, const FamilyChoice& family) {
  const transformer::OwnFamilies own(family.file);
  return {"config", transformer::readConfig(json, family, own.root, std::nullopt)};
}

} // namespace vcost::model
