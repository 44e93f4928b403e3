#include "formula/entry_reader.hpp"

#include "core/identifier.hpp"
#include "core/text.hpp"
#include "formula/entry_estimator.hpp"
#include "io/enumerator.hpp"
#include "io/field_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::formula {
namespace {

using io::Json;
using io::JsonKind;

constexpr std::size_t kMostVerticesOfEstimator = 1024;
constexpr std::size_t kMostCharactersWrittenOut = std::size_t{1} << 22;

std::string_view formulaText(Json json) {
  if (!json.is(JsonKind::String) && (!json.is(JsonKind::Number) || json.real() < 0)) {
    json.reject(R"-(a number, 0 or more, or a formula such as "40 + 3*ceil(n/4)")-");
  }
  return json.literal();
}

std::optional<Formula> readFormula(std::optional<Json> json, const Scope& scope) {
  return json ? std::optional(Formula(formulaText(*json), scope)) : std::nullopt;
}

std::pair<double, double> readEnds(Json json) {
  std::vector<double> ends;
  for (const Json end : json.array()) {
    ends.push_back(end.real());
  }
  if (ends.size() != 2 || ends[0] > ends[1]) {
    json.reject("a range: [least, most]");
  }
  return {ends[0], ends[1]};
}

FieldSpec readField(Json json) {
  if (!json.is(JsonKind::Object)) {
    return {readEnumerator(json, FieldKind::Extent), json.key(), ""};
  }
  json.allowOnly({"kind", "meaning", "default", "example", "least", "most"});
  const std::optional<Json> kind = json.find("kind");
  const std::optional<Json> meaning = json.find("meaning");
  FieldSpec spec(kind ? readEnumerator(*kind, FieldKind::Extent) : FieldKind::Number, json.key(),
                 meaning ? meaning->string() : "");
  spec.minimum = json.countOr("least", spec.minimum);
  spec.maximum = json.countOr("most", spec.maximum);
  if (const auto value = json.find("default")) {
    spec.defaultValue = io::readValue(spec.name, *value);
  }
  if (const auto value = json.find("example")) {
    spec.example = io::readValue(spec.name, *value);
  }
  return spec;
}

TunableSet readTunableSet(Json json) {
  std::vector<TunableSet::Number> numbers;
  for (const Json number : json.object()) {
    try {
      number.object().allowOnly({"prior", "range", "spread", "meaning"});
      const auto [least, most] = readEnds(number.at("range"));
      const std::optional<Json> spread = number.find("spread");
      numbers.push_back({std::string(number.key()), number.at("prior").real(), least, most,
                         spread ? spread->real() : 0});
    } catch (const Error& error) {
      throw error.within("the tunable " + inQuotes(fmt::format("{}.{}", json.key(), number.key())));
    }
  }
  return {std::string(json.key()), std::move(numbers)};
}

void addTerms(Json owner, Scope& scope) {
  if (const std::optional<Json> terms = owner.find("terms")) {
    for (const Json term : terms->object()) {
      if (!isIdentifier(term.key()) || term.key() == Formula::kBuiltin) {
        throw Error(ErrorCode::BadInput,
                    fmt::format("the term {} must be named by an identifier other than 'builtin'",
                                inQuotes(term.key())));
      }
      scope.terms[std::string(term.key())] = formulaText(term);
    }
  }
}

Requirement readRequirement(Json json, const Scope& scope) {
  json.object().allowOnly({"field", "positive", "problem"});
  return {std::string(json.at("field").string()), Formula(formulaText(json.at("positive")), scope),
          printable(json.at("problem").string())};
}

Accuracy readAccuracy(Json json) {
  json.allowOnly({"rows", "median", "worst"});
  return {json.at("rows").count(), json.at("median").real(), json.at("worst").real()};
}

void readFormulas(Json json, const Scope& scope, Entry& entry) {
  entry.fallback = readFormula(json.find("fallback"), scope);
  entry.flops = readFormula(json.find("flops"), scope);
  if (const auto parts = json.find("parts")) {
    parts->object().allowOnly({"launch", "compute", "memory"});
    entry.launch = readFormula(parts->find("launch"), scope);
    entry.compute = readFormula(parts->find("compute"), scope);
    entry.memory = readFormula(parts->find("memory"), scope);
  }
  if (const auto requirements = json.find("requires")) {
    for (const Json requirement : requirements->array()) {
      entry.requirements.push_back(readRequirement(requirement, scope));
    }
  }
  if (const auto limits = json.find("limits")) {
    for (const Json limit : limits->object()) {
      entry.limits.push_back({Formula(limit.key(), scope), Formula(formulaText(limit), scope)});
    }
  }
  if (const auto ranges = json.find("ranges")) {
    for (const Json range : ranges->object()) {
      const auto [least, most] = readEnds(range);
      entry.ranges.push_back({Formula(range.key(), scope), least, most});
    }
  }
}

void readFacts(Json json, Entry& entry) {
  if (const auto summary = json.find("summary")) {
    entry.summary = summary->string();
  }
  if (const auto runsOn = json.find("runsOn")) {
    entry.runsOn = readEnumerator(*runsOn, RunsOn::Device);
  }
  if (const auto fidelity = json.find("fidelity")) {
    entry.fidelity = readEnumerator(*fidelity, Fidelity::Placeholder);
  }
  if (const auto fields = json.find("fields")) {
    entry.fields.emplace();
    for (const Json field : fields->object()) {
      entry.fields->push_back(readField(field));
    }
  }
  if (const auto error = json.find("error")) {
    entry.error = readAccuracy(*error);
  }
  if (const auto error = json.find("heldOutError")) {
    entry.heldOutError = readAccuracy(*error);
  }
}

} // namespace

Argument listedArgument(std::string_view text) {
  const std::optional<Element> element = parseElement(text);
  return element && spelling(*element) == text ? Argument(*element) : Argument(text);
}

std::vector<std::string> parametersOf(Json estimator) {
  std::vector<std::string> names;
  if (estimator.find("for")) {
    for (const Argument& argument : VertexName::parse(estimator.at("vertex").string()).arguments) {
      names.push_back(argument.text());
    }
  }
  return names;
}

std::vector<VertexName> verticesOf(Json estimator) {
  estimator.allowOnly({"vertex", "for", "terms", "cycles", "fallback", "flops", "parts", "requires",
                       "summary", "runsOn", "fidelity", "fields", "ranges", "limits", "error",
                       "heldOutError", "note"});
  std::vector vertices{VertexName::parse(estimator.at("vertex").string())};
  const std::optional<Json> parameters = estimator.find("for");
  if (!parameters) {
    return vertices;
  }
  const std::vector<std::string> names = parametersOf(estimator);
  for (const Json choices : parameters->object()) {
    if (std::ranges::count(names, choices.key()) != 1 || choices.array().size() == 0) {
      choices.reject("the arguments for a name that stands once between the vertex's < and >");
    }
    if (vertices.size() * choices.size() > kMostVerticesOfEstimator) {
      throw Error(ErrorCode::Limit,
                  fmt::format("\"for\" may give at most {} vertices", kMostVerticesOfEstimator));
    }
    const auto position =
        static_cast<std::size_t>(std::ranges::find(names, choices.key()) - names.begin());
    for (const VertexName& vertex : std::exchange(vertices, {})) {
      for (const Json choice : choices) {
        vertices.emplace_back(vertex).arguments[position] = listedArgument(choice.string());
      }
    }
  }
  return vertices;
}

EntryReader::EntryReader(Json document) : allowance_(kMostCharactersWrittenOut) {
  document.allowOnly({"version", "estimators", "kind", "tunables", "terms", "note"});
  if (const auto kind = document.find("kind")) {
    kind_ = kind->string();
  }
  if (const auto tunables = document.find("tunables")) {
    if (tunables->object().size() > TunedNumbers::kMostSets) {
      throw Error(ErrorCode::Limit, fmt::format("a file may have at most {} sets of tunables",
                                                TunedNumbers::kMostSets));
    }
    TunableSets sets;
    for (const Json set : *tunables) {
      sets.push_back(readTunableSet(set));
    }
    shared_.sets = std::make_shared<const TunableSets>(std::move(sets));
  }
  addTerms(document, shared_);
}

Entry EntryReader::read(Json estimator, const VertexName& vertex) {
  Scope scope = shared_;
  addTerms(estimator, scope);
  const std::vector<std::string> parameters = parametersOf(estimator);
  for (std::size_t i = 0; i != parameters.size(); ++i) {
    scope.arguments[parameters[i]] = vertex.arguments.at(i).text();
  }
  scope.allowance = scope.terms.empty() && parameters.empty() ? nullptr : &allowance_;
  Entry entry{.vertex =
                  parameters.empty() ? std::string(estimator.at("vertex").string()) : vertex.text(),
              .cycles = Formula(formulaText(estimator.at("cycles")), scope),
              .parameters = parameters,
              .sets = scope.sets,
              .kind = kind_};
  readFormulas(estimator, scope, entry);
  readFacts(estimator, entry);
  const auto isTuned = [](const Formula* formula) { return formula->usesTunables(); };
  if (!entry.fidelity && std::ranges::any_of(formulasOf(entry), isTuned)) {
    entry.fidelity = Fidelity::Fitted;
  }
  return entry;
}

} // namespace vcost::formula
