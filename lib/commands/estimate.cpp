#include "commands/estimate.hpp"

#include "commands/peak.hpp"
#include "core/idle_keys.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

namespace vcost::commands {
namespace {

/// What `--explain` adds to a result.
struct Detail {
  Explanation explanation;
  double flopsPerCycle = 0;
  std::optional<Peak> peak;
};

Detail detailOf(const io::Answer& answer, const io::Query& query) {
  Detail detail;
  const Target& target = *query.target;
  const Result result = answer.vertex.estimate(query.fields, target, &detail.explanation);
  detail.flopsPerCycle = io::flopsPerCycle(result, target);
  detail.peak = peakFor(answer.vertex, result, target);
  return detail;
}

std::string headline(const Result& result) {
  return fmt::format("{} {}cycles, {} flops{}\n", result.cycles,
                     result.runsOn == RunsOn::Worker ? "worker " : "", result.flops,
                     result.fidelity == Fidelity::Placeholder ? " (placeholder)" : "");
}

std::string unitOfCycles(const Result& result, const Target& target) {
  if (result.runsOn == RunsOn::Worker) {
    return fmt::format("{} cycles lasts {} tile cycles",
                       result.needsOneWorker() ? "one worker; each of its"
                                               : "all workers; each of their",
                       target.ipu().workerContexts.value());
  }
  if (result.needsOneWorker()) {
    return "one worker, counted in tile cycles";
  }
  return result.runsOn == RunsOn::Tile ? "a whole tile" : "the whole device";
}

} // namespace

io::Answer checkedAnswer(const Registry& registry, const io::Query& query, const Target& original,
                         bool strict) {
  io::Answer answer = io::answer(registry, query, strict);
  const Target& target = *query.target;
  if (std::optional<std::string> warning = peakWarning(answer.vertex, answer.result, target)) {
    answer.warnings.push_back(std::move(*warning));
  }
  const Duration now{answer.result.cycles, answer.result.seconds(target)};
  const std::vector<std::string> idle =
      idleKeyWarnings(target, original, [&](std::string_view key, const Target& before) {
        const Result result = answer.vertex.estimate(query.fields, before);
        return isSameTime(key, {result.cycles, result.seconds(before)}, now);
      });
  answer.warnings.insert(answer.warnings.end(), idle.begin(), idle.end());
  return answer;
}

std::string estimateText(const io::Answer& answer, const io::Query& query, bool explain) {
  const Result& result = answer.result;
  if (!explain) {
    return headline(result);
  }
  const Target& target = *query.target;
  const Detail detail = detailOf(answer, query);
  render::Table table("lw", 2);
  table.add({"vertex", answer.vertex.name()});
  table.add({"module", answer.vertex.module()});
  table.add({"target",
             fmt::format("{} at {}", target.name(), render::withPrefix(target.clockHz(), "Hz"))});
  table.add({"runs on", unitOfCycles(result, target)});
  table.add({"fidelity", std::string(spelling(result.fidelity))});
  table.add({"time", render::withPrefix(result.seconds(target), "s")});
  table.add({"flops per cycle", fmt::format("{:.4g}", detail.flopsPerCycle)});
  if (detail.peak) {
    table.add({"share of peak",
               fmt::format("{} of the {} {:.0f} {} flops per cycle",
                           render::percent(detail.flopsPerCycle / detail.peak->flopsPerCycle),
                           detail.peak->owner, detail.peak->flopsPerCycle, detail.peak->type)});
  }
  for (const Explanation::Part& part : detail.explanation.breakdown) {
    table.add({part.name, part.unit == "s" ? render::withPrefix(part.amount, part.unit)
                                           : fmt::format("{:.12g} {}", part.amount, part.unit)});
  }
  for (const Explanation::Choice& choice : detail.explanation.choices) {
    table.add({choice.name, fmt::format("{:.12g}", std::round(choice.value * 100) / 100)});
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

std::string estimateJson(const io::Answer& answer, const io::Query& query, bool explain) {
  return io::jsonLine([&](io::JsonWriter& json) {
    io::writeAnswer(json.beginObject(), answer, *query.target);
    if (explain) {
      const Detail detail = detailOf(answer, query);
      json.member("target", query.target->name()).member("flopsPerCycle", detail.flopsPerCycle);
      if (detail.peak) {
        json.member("shareOfPeak", detail.flopsPerCycle / detail.peak->flopsPerCycle);
      }
      json.key("breakdown").beginArray();
      for (const Explanation::Part& part : detail.explanation.breakdown) {
        json.beginObject().member("name", part.name).member("amount", part.amount);
        json.member("unit", part.unit).endObject();
      }
      json.endArray().key("choices").beginObject();
      for (const auto& [name, value] : detail.explanation.choices) {
        // A whole number stays one, so that it can be given back as a field.
        const bool isWhole = value >= 0 && value < 0x1p53 && value == std::floor(value);
        isWhole ? json.member(name, static_cast<std::uint64_t>(value)) : json.member(name, value);
      }
      json.endObject()
          .array("notes", detail.explanation.notes)
          .array("defaults", detail.explanation.defaults)
          .array("slips", answer.vertex.family().slips);
    }
    json.endObject();
  });
}

} // namespace vcost::commands
