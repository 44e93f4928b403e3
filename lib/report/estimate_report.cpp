#include "report/estimate_report.hpp"

#include "report/table.hpp"
#include "report/units.hpp"

#include <fmt/core.h>

#include <optional>

namespace vcost::report {
namespace {

/// What `--explain` adds to a result.
struct Detail {
  Explanation explanation;
  double flopsPerCycle = 0;
  /// The flops that a tile's conv units finish in a cycle, for `peakType`.
  double peakFlopsPerCycle = 0;
  Type peakType = Type::Float;
};

Detail detailOf(const query::Answer& answer, const query::Query& query) {
  Detail detail;
  const Target& target = *query.target;
  const Result result = answer.vertex.estimate(query.fields, target, &detail.explanation);
  detail.flopsPerCycle = query::flopsPerCycle(result, target);
  for (const Argument& argument : answer.vertex.arguments()) {
    if (target.isIpu() && argument.kind() == Argument::Kind::Type &&
        isFloating(argument.as<Type>())) {
      detail.peakType = argument.as<Type>();
      const Count macs = max(target.ipu().macsPerTileCycle(detail.peakType, Type::Half),
                             target.ipu().macsPerTileCycle(detail.peakType, Type::Float));
      detail.peakFlopsPerCycle = 2 * macs.real();
      break;
    }
  }
  return detail;
}

std::string headline(const Result& result) {
  return fmt::format("{} {}cycles, {} flops{}\n", result.cycles,
                     result.runsOn == RunsOn::Worker ? "worker " : "", result.flops,
                     result.fidelity == Fidelity::Placeholder ? " (placeholder)" : "");
}

std::string unitOfCycles(const Result& result, const Target& target) {
  if (result.runsOn == RunsOn::Worker) {
    return fmt::format("one worker; each of its cycles lasts {} tile cycles",
                       target.ipu().workerContexts.value());
  }
  return result.runsOn == RunsOn::Tile ? "a whole tile" : "the whole device";
}

} // namespace

std::string estimateText(const query::Answer& answer, const query::Query& query, bool explain) {
  const Result& result = answer.result;
  if (!explain) {
    return headline(result);
  }
  const Target& target = *query.target;
  const Detail detail = detailOf(answer, query);
  Table table("lw", 2);
  table.add({"vertex", answer.vertex.name()});
  table.add({"module", answer.vertex.module()});
  table.add({"target", fmt::format("{} at {}", target.name(), withPrefix(target.clockHz(), "Hz"))});
  table.add({"runs on", unitOfCycles(result, target)});
  table.add({"fidelity", std::string(spelling(result.fidelity))});
  table.add({"time", withPrefix(result.seconds(target), "s")});
  table.add({"flops per cycle", fmt::format("{:.4g}", detail.flopsPerCycle)});
  if (detail.peakFlopsPerCycle != 0) {
    table.add(
        {"share of peak", fmt::format("{} of the tile's {} {} flops per cycle",
                                      percent(detail.flopsPerCycle / detail.peakFlopsPerCycle),
                                      detail.peakFlopsPerCycle, spelling(detail.peakType))});
  }
  for (const Explanation::Part& part : detail.explanation.breakdown) {
    table.add({part.name, part.unit == "s" ? withPrefix(part.amount, part.unit)
                                           : fmt::format("{:.12g} {}", part.amount, part.unit)});
  }
  for (const std::string& note : detail.explanation.notes) {
    table.add({"note", note});
  }
  for (const std::string& used : detail.explanation.defaults) {
    table.add({"default used", used});
  }
  for (const std::string& slip : answer.vertex.family().slips) {
    table.add({"known slip", slip});
  }
  return headline(result) + table.text();
}

std::string estimateJson(const query::Answer& answer, const query::Query& query, bool explain) {
  std::string text;
  io::JsonWriter json(text);
  query::writeAnswer(json.beginObject(), answer, *query.target);
  if (explain) {
    const Detail detail = detailOf(answer, query);
    json.member("target", query.target->name()).member("flopsPerCycle", detail.flopsPerCycle);
    if (detail.peakFlopsPerCycle != 0) {
      json.member("shareOfPeak", detail.flopsPerCycle / detail.peakFlopsPerCycle);
    }
    json.key("breakdown").beginArray();
    for (const Explanation::Part& part : detail.explanation.breakdown) {
      json.beginObject().member("name", part.name).member("amount", part.amount);
      json.member("unit", part.unit).endObject();
    }
    json.endArray()
        .array("notes", detail.explanation.notes)
        .array("defaults", detail.explanation.defaults)
        .array("slips", answer.vertex.family().slips);
  }
  json.endObject();
  return text + '\n';
}

} // namespace vcost::report
