#include "io/query.hpp"

#include "core/text.hpp"
#include "io/field_reader.hpp"

namespace vcost::io {

bool isRemarkLine(std::string_view line) {
  line = trimmed(line);
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

void readQuery(Json json, TargetChooser& targets, Query& query) {
  if (!json.is(JsonKind::Object)) {
    json.reject(R"(a query: {"vertex":"...","fields":{...}}, one to a line)");
  }
  json.allowOnly({"vertex", "target", "fields", "layouts", "id", "expect", "note"});
  query.vertex = json.at("vertex").string();
  targets.turnTo(query.vertex);
  query.target = &targets.choose(json.find("target"));
  readFields(json.find("fields"), json.find("layouts"), query.fields);
}

Answer answer(const Registry& registry, const Query& query, bool strict) {
  return vcost::answer(registry.resolve(query.vertex), query.fields, *query.target, strict);
}

double flopsPerCycle(const Result& result, const Target& target) {
  return result.cycles == 0 ? 0 : static_cast<double>(result.flops) / result.clockCycles(target);
}

void writeAnswer(JsonWriter& json, const Answer& answer, const Target& target) {
  const Result& result = answer.result;
  json.member("vertex", answer.vertex.name())
      .member("cycles", result.cycles)
      .member("flops", result.flops)
      .member("seconds", result.seconds(target))
      .member("runsOn", spelling(result.runsOn))
      .member("fidelity", spelling(result.fidelity))
      .member("module", answer.vertex.module());
  if (result.occupies != Occupies::WhatItRunsOn) {
    json.member("occupies", spelling(result.needsOneWorker() ? RunsOn::Worker : RunsOn::Tile));
  }
  if (!answer.warnings.empty()) {
    json.array("warnings", answer.warnings);
  }
}

void writeError(JsonWriter& json, const Error& error, std::size_t line, Speller speller) {
  json.key("error").beginObject().member("code", spelling(error.code()));
  if (!error.field().empty()) {
    json.member("field", error.field());
  }
  if (line != 0) {
    json.member("line", line);
  }
  json.member("message", error.text(speller)).endObject();
}

} // namespace vcost::io
