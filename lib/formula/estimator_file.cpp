#include "formula/estimator_file.hpp"

#include "core/text.hpp"
#include "formula/entry_reader.hpp"
#include "io/json_writer.hpp"

#include <fmt/core.h>

namespace vcost::formula {
namespace {

using io::Json;
using io::JsonKind;

constexpr std::uint64_t kFileVersion = 1;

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
  if (!entry.limits.empty()) {
    json.key("limits").beginObject();
    for (const Limit& limit : entry.limits) {
      json.member(limit.quantity.text(), limit.most.text());
    }
    json.endObject();
  }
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
  EntryReader reader(document);
  std::vector<Entry> entries;
  for (std::size_t number = 0; const Json json : document.at("estimators").array()) {
    ++number;
    try {
      for (const VertexName& vertex : verticesOf(json)) {
        entries.push_back(reader.read(json, vertex));
      }
    } catch (const Error& error) {
      const auto vertex = json.is(JsonKind::Object) ? json.find("vertex") : std::nullopt;
      throw error.within(vertex && vertex->is(JsonKind::String)
                             ? inQuotes(vertex->string())
                             : fmt::format("estimator {}", number));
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
