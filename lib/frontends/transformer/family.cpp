#include "frontends/transformer/family.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace vcost::model::transformer {
namespace {

constexpr std::uint64_t kFamilyFormatVersion = 1;
/// Every family is based on it in the end, and it has every property.
constexpr std::string_view kRootFamily = "decoder";
constexpr std::size_t kDeepestReference = 32;
constexpr std::size_t kMostFamilies = 1024;

io::Json builtinFamilies() {
  constexpr auto kFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "builtin_families.inc"
  });
  struct Parsed {
    io::JsonParser parser;
    io::Json families;

    explicit Parsed(std::string_view text) : families(parser.parse(text).at("families")) {}
  };
  static const Parsed kParsed(kFiles.front().second);
  return kParsed.families;
}

/// `suggest` needs them as strings.
std::vector<std::string> keysOf(io::Json object) {
  std::vector<std::string> keys;
  for (const io::Json member : object) {
    keys.emplace_back(member.key());
  }
  return keys;
}

/// A family's own terms begin with an underscore.
void checkMembers(io::Json family, std::string_view group) {
  const io::Json root = builtinFamilies().at(kRootFamily).at(group);
  if (const std::optional<io::Json> members = family.find(group)) {
    for (const io::Json member : members->object()) {
      if (!member.key().starts_with('_') && !root.find(member.key())) {
        throw Error(ErrorCode::BadInput,
                    fmt::format("'{}' has no key {}; {}", group, inQuotes(member.key()),
                                suggest(member.key(), "keys", keysOf(root))),
                    member.key());
      }
      if (group == "model" && member.is(io::JsonKind::String)) {
        static_cast<void>(Expression(member.string()));
      }
    }
  }
}

/// Adds what the family does not say itself.
void inherit(Family& family, io::Json entry) {
  for (const auto& [group, members] : {std::pair("defaults", &family.defaults),
                                       {"model", &family.model},
                                       {"names", &family.names}}) {
    if (const std::optional<io::Json> object = entry.find(group)) {
      for (const io::Json member : object->object()) {
        members->emplace(member.key(), member);
      }
    }
  }
  family.layerTypes = family.layerTypes ? family.layerTypes : entry.find("layerTypes");
}

} // namespace

std::optional<Family> Family::named(std::string_view name, std::optional<io::Json> own) {
  Family family;
  for (std::size_t depth = 0;; ++depth) {
    const std::optional<io::Json> given = own ? own->at("families").find(name) : std::nullopt;
    const std::optional<io::Json> entry = given ? given : builtinFamilies().find(name);
    if (!entry && depth == 0) {
      return std::nullopt;
    }
    if (!entry) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("'base' is {}, which is no family; {}", inQuotes(name),
                              suggest(name, "families", builtinNames())),
                  "base");
    }
    if (depth == kDeepestReference) {
      throw Error(ErrorCode::BadInput,
                  fmt::format("it is based on itself, or on a chain of more than {} families",
                              kDeepestReference - 1),
                  "base");
    }
    inherit(family, *entry);
    if (name == kRootFamily && !given) {
      return family;
    }
    const std::string_view base = entry->find("base") ? entry->at("base").string() : kRootFamily;
    own = given && base != name ? own : std::nullopt; // A file may amend the built-in of its name.
    name = base;
  }
}

std::vector<std::string> Family::builtinNames() {
  std::vector<std::string> names = keysOf(builtinFamilies());
  std::erase(names, kRootFamily);
  return names;
}

void Family::check(io::Json document) {
  io::checkVersion(document.object(), kFamilyFormatVersion);
  document.allowOnly({"version", "note", "families"});
  if (document.at("families").object().size() > kMostFamilies) {
    throw Error(ErrorCode::Limit, fmt::format("a file may have at most {} families", kMostFamilies),
                "families");
  }
  for (const io::Json family : document.at("families")) {
    try {
      family.object().allowOnly({"note", "base", "defaults", "model", "names", "layerTypes"});
      checkMembers(family, "model");
      checkMembers(family, "names");
      static_cast<void>(named(family.key(), document));
    } catch (const Error& error) {
      throw error.within("the family " + inQuotes(family.key()));
    }
  }
}

Properties::Properties(const Family& family, io::Json outer, io::Json text)
    : family_(&family), outer_(outer), text_(text) {}

void Properties::setLayer(std::uint64_t index) {
  layer_ = static_cast<double>(index);
  for (auto& [name, known] : known_) {
    known.value = known.isOfLayer ? std::nullopt : known.value;
  }
}

/// A key that is null is None, and not its default.
Datum Properties::key(std::string_view name) const {
  const auto usual = family_->defaults.find(name);
  if (usual == family_->defaults.end()) {
    throw Error(
        ErrorCode::BadInput,
        fmt::format("the family reads {}, which is neither a property nor among its 'defaults'",
                    inQuotes(name)),
        name);
  }
  for (const io::Json member : text_) {
    if (member.key() == name) {
      return Datum::of(member);
    }
  }
  // A model with several parts keeps these at the top.
  const bool isShared = name == "tie_word_embeddings" || name == "dtype" || name == "torch_dtype";
  return Datum::of((isShared ? outer_.find(name) : std::nullopt).value_or(usual->second));
}

Datum Properties::evaluate(std::string_view name, const Expression& expression) {
  try {
    return expression.evaluate([this](std::string_view each) { return (*this)[each]; });
  } catch (const Error& error) {
    if (!error.field().empty()) {
      throw;
    }
    throw Error(ErrorCode::BadInput,
                fmt::format("the property {}{}: {}", inQuotes(name),
                            layer_ ? fmt::format(", where i is {}", *layer_) : "", error.what()),
                name);
  }
}

Datum Properties::operator[](std::string_view name) {
  if (name == "i") {
    if (!layer_) {
      throw Error(ErrorCode::BadInput, "it serves the whole model, so it cannot read 'i'");
    }
    readsLayer_ = true;
    return {.kind = Datum::Kind::Number, .number = *layer_};
  }
  Known& known = known_[name];
  if (known.value) {
    readsLayer_ = readsLayer_ || known.isOfLayer;
    return *known.value;
  }
  const auto property = family_->model.find(name);
  if (property == family_->model.end()) {
    return known.value.emplace(key(name));
  }
  if (!property->second.is(io::JsonKind::String)) {
    return known.value.emplace(Datum::of(property->second));
  }
  if (std::exchange(known.isOpen, true) || depth_ == kDeepestReference) {
    throw Error(ErrorCode::BadInput,
                fmt::format("the property {} depends on itself, or on too long a chain of others",
                            inQuotes(name)),
                name);
  }
  const Expression& expression =
      known.expression ? *known.expression : known.expression.emplace(property->second.string());
  const bool outerReadsLayer = std::exchange(readsLayer_, false);
  ++depth_;
  Datum value = evaluate(name, expression);
  --depth_;
  value.key = value.key.empty() ? property->first : value.key;
  known.value = value;
  known.isOpen = false;
  known.isOfLayer = readsLayer_;
  readsLayer_ = readsLayer_ || outerReadsLayer;
  return value;
}

Count Properties::sizeOrZero(std::string_view name, std::uint64_t most) {
  const Datum datum = (*this)[name];
  const bool isNone =
      datum.kind == Datum::Kind::None || (datum.kind == Datum::Kind::Number && datum.number == 0);
  return isNone ? 0 : size(name, most);
}

Count Properties::size(std::string_view name, std::uint64_t most) {
  const Datum datum = (*this)[name];
  const bool isWhole = datum.number >= 1 && datum.number == std::floor(datum.number) &&
                       !(datum.json && datum.json->is(io::JsonKind::Boolean));
  if (!isWhole || datum.number > static_cast<double>(most)) {
    datum.reject(fmt::format("a whole number from 1 to {}", most));
  }
  return Count::floor(datum.number);
}

bool Properties::flag(std::string_view name) {
  const Datum datum = (*this)[name];
  if (datum.kind == Datum::Kind::Text || datum.kind == Datum::Kind::Container) {
    datum.reject("true or false");
  }
  return datum.isTrue();
}

std::size_t Properties::choice(std::string_view name,
                               std::initializer_list<std::string_view> choices) {
  const Datum datum = (*this)[name];
  const auto* found = std::ranges::find(choices, datum.text);
  if (found == choices.end()) {
    datum.reject("one of " + join({choices.begin(), choices.end()}, ", "));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

} // namespace vcost::model::transformer
