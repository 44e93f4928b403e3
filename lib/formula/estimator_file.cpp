#include "formula/estimator_file.hpp"

#include "core/text.hpp"
#include "io/enumerator.hpp"
#include "io/json_writer.hpp"

#include <fmt/core.h>

namespace vcost::formula {
namespace {

using io::Json;
using io::JsonKind;

constexpr std::uint64_t kFileVersion = 1;

Formula readFormula(Json json) {
  if (json.is(JsonKind::Number) && json.real() >= 0) {
    return Formula(json.literal());
  }
  if (!json.is(JsonKind::String)) {
    json.reject(R"-(a number, 0 or more, or a formula such as "40 + 3*ceil(n/4)")-");
  }
  return Formula(json.string());
}

FieldSpec readField(Json json) {
  if (!json.is(JsonKind::Object)) {
    return {readEnumerator(json, FieldKind::Extent), json.key(), ""};
  }
  json.allowOnly({"kind", "meaning"});
  const std::optional<Json> kind = json.find("kind");
  const std::optional<Json> meaning = json.find("meaning");
  return {kind ? readEnumerator(*kind, FieldKind::Extent) : FieldKind::Number, json.key(),
          meaning ? meaning->string() : ""};
}

Range readRange(Json json) {
  std::vector<double> ends;
  for (const Json end : json.array()) {
    ends.push_back(end.real());
  }
  if (ends.size() != 2 || ends[0] > ends[1]) {
    json.reject("a range: [least, most]");
  }
  return {Formula(json.key()), ends[0], ends[1]};
}

Accuracy readAccuracy(Json json) {
  json.allowOnly({"rows", "median", "worst"});
  return {json.at("rows").count(), json.at("median").real(), json.at("worst").real()};
}

Entry readEntry(Json json) {
  json.allowOnly({"vertex", "cycles", "fallback", "flops", "summary", "runsOn", "fidelity",
                  "fields", "ranges", "error", "heldOutError", "note"});
  Entry entry{std::string(json.at("vertex").string()), readFormula(json.at("cycles"))};
  if (const auto fallback = json.find("fallback")) {
    entry.fallback = readFormula(*fallback);
  }
  if (const auto flops = json.find("flops")) {
    entry.flops = readFormula(*flops);
  }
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
  if (const auto ranges = json.find("ranges")) {
    for (const Json range : ranges->object()) {
      entry.ranges.push_back(readRange(range));
    }
  }
  if (const auto error = json.find("error")) {
    entry.error = readAccuracy(*error);
  }
  if (const auto error = json.find("heldOutError")) {
    entry.heldOutError = readAccuracy(*error);
  }
  return entry;
}

void writeFields(io::JsonWriter& json, const FieldSpecs& fields) {
  json.key("fields").beginObject();
  for (const FieldSpec& field : fields) {
    if (field.meaning.empty()) {
      json.member(field.name, spelling(field.kind));
    } else {
      json.key(field.name).beginObject().member("kind", spelling(field.kind));
      json.member("meaning", field.meaning).endObject();
    }
  }
  json.endObject();
}

void writeAccuracy(io::JsonWriter& json, std::string_view key,
                   const std::optional<Accuracy>& error) {
  if (error) {
    json.key(key).beginObject().member("rows", error->rows);
    json.member("median", error->median).member("worst", error->worst).endObject();
  }
}

void writeEntry(io::JsonWriter& json, const Entry& entry) {
  json.beginObject().member("vertex", entry.vertex).member("cycles", entry.cycles.text());
  if (entry.fallback) {
    json.member("fallback", entry.fallback->text());
  }
  if (entry.flops) {
    json.member("flops", entry.flops->text());
  }
  if (!entry.summary.empty()) {
    json.member("summary", entry.summary);
  }
  if (entry.runsOn) {
    json.member("runsOn", spelling(*entry.runsOn));
  }
  if (entry.fidelity) {
    json.member("fidelity", spelling(*entry.fidelity));
  }
  if (entry.fields) {
    writeFields(json, *entry.fields);
  }
  json.key("ranges").beginObject();
  for (const Range& range : entry.ranges) {
    json.key(range.quantity.text()).beginArray().value(range.least).value(range.most).endArray();
  }
  json.endObject();
  writeAccuracy(json, "error", entry.error);
  writeAccuracy(json, "heldOutError", entry.heldOutError);
  json.endObject();
}

} // namespace

std::string Accuracy::text() const {
  return fmt::format("median {:.2f}%, worst {:.2f}%", 100 * median, 100 * worst);
}

std::vector<Entry> parseEntries(std::string_view text) {
  io::JsonParser parser;
  const Json document = parser.parse(text);
  if (!document.is(JsonKind::Object)) {
    document.reject(R"(an object: {"estimators":[{"vertex":"...","cycles":100}]})");
  }
  io::checkVersion(document, kFileVersion);
  document.allowOnly({"version", "estimators", "note"});
  std::vector<Entry> entries;
  for (const Json json : document.at("estimators").array()) {
    try {
      entries.push_back(readEntry(json));
    } catch (const Error& error) {
      const auto vertex = json.is(JsonKind::Object) ? json.find("vertex") : std::nullopt;
      throw error.within(vertex && vertex->is(JsonKind::String)
                             ? inQuotes(vertex->string())
                             : fmt::format("estimator {}", entries.size() + 1));
    }
  }
  return entries;
}

void writeEntries(io::JsonWriter& json, const std::vector<Entry>& entries) {
  json.beginObject().member("version", kFileVersion).key("estimators").beginArray();
  for (const Entry& entry : entries) {
    writeEntry(json, entry);
  }
  json.endArray().endObject();
}

std::string entriesJson(const std::vector<Entry>& entries) {
  return io::indented([&](io::JsonWriter& json) { writeEntries(json, entries); });
}

} // namespace vcost::formula
