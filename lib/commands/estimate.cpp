#include "commands/estimate.hpp"

#include "core/target_data.hpp"
#include "core/target_keys.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <fmt/core.h>

#include <optional>
#include <vector>

namespace vcost::commands {
namespace {

/// The most that the hardware could do for a vertex; zero if that is not known.
struct Peak {
  double flopsPerCycle = 0;
  std::string owner;
  std::string type;
};

/// What `--explain` adds to a result.
struct Detail {
  Explanation explanation;
  double flopsPerCycle = 0;
  Peak peak;
};

/// That of a tile's conv units, for the first floating type among `arguments`.
Peak tilePeak(const IpuTarget& ipu, const Arguments& arguments) {
  for (const Argument& argument : arguments) {
    if (argument.kind() == Argument::Kind::Type && isFloating(argument.as<Type>())) {
      const auto type = argument.as<Type>();
      const Count macs =
          max(ipu.macsPerTileCycle(type, Type::Half), ipu.macsPerTileCycle(type, Type::Float));
      return {2 * macs.real(), "tile's", std::string(spelling(type))};
    }
  }
  return {};
}

/// The types whose rate on the matrix units bounds a vertex of this type: its own, and then those
/// to which it would be widened.
std::vector<std::string> typesHolding(const Argument& argument) {
  const std::optional<Element> element = parseElement(argument.text());
  const std::string type(element ? spelling(*element) : argument.text());
  // XLA has more formats than there are elements, such as f6e2m3fn, and unsigned integers.
  const std::string width = type.substr(0, type.find('e'));
  if (width == "f4" || width == "f6" || width == "f8") {
    return {width, "f8", "f16"};
  }
  if (argument.kind() == Argument::Kind::Type
          ? sizeOf(argument.as<Type>()) == 1
          : width.size() == 2 && width.find_first_of("su") == 0) {
    return {width, "s8", "f16"};
  }
  return {width};
}

/// That of the matrix units if the first argument is a type that they take, and else the FPUs'.
Peak devicePeak(const Target& target, const Arguments& arguments) {
  const detail::TargetData& keys = detail::TargetData::of(target);
  if (!arguments.empty()) {
    for (const std::string& type : typesHolding(arguments.front())) {
      if (const Setting* rate = keys.find(std::string(kMatrixRateGroup) + type)) {
        return {rate->number / target.clockHz(), "matrix units'", type};
      }
    }
  }
  return {target.number("vectorFlopsPerSecond").value_or(0) / target.clockHz(), "FPUs'", "f32"};
}

Detail detailOf(const io::Answer& answer, const io::Query& query) {
  Detail detail;
  const Target& target = *query.target;
  const Result result = answer.vertex.estimate(query.fields, target, &detail.explanation);
  detail.flopsPerCycle = io::flopsPerCycle(result, target);
  const Arguments& arguments = answer.vertex.arguments();
  if (result.runsOn != RunsOn::Device) {
    detail.peak = tilePeak(target.ipu(), arguments);
  } else if (result.flops != 0) {
    detail.peak = devicePeak(target, arguments);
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
  if (detail.peak.flopsPerCycle != 0) {
    table.add({"share of peak",
               fmt::format("{} of the {} {:.0f} {} flops per cycle",
                           render::percent(detail.flopsPerCycle / detail.peak.flopsPerCycle),
                           detail.peak.owner, detail.peak.flopsPerCycle, detail.peak.type)});
  }
  for (const Explanation::Part& part : detail.explanation.breakdown) {
    table.add({part.name, part.unit == "s" ? render::withPrefix(part.amount, part.unit)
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

std::string estimateJson(const io::Answer& answer, const io::Query& query, bool explain) {
  std::string text;
  io::JsonWriter json(text);
  io::writeAnswer(json.beginObject(), answer, *query.target);
  if (explain) {
    const Detail detail = detailOf(answer, query);
    json.member("target", query.target->name()).member("flopsPerCycle", detail.flopsPerCycle);
    if (detail.peak.flopsPerCycle != 0) {
      json.member("shareOfPeak", detail.flopsPerCycle / detail.peak.flopsPerCycle);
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

} // namespace vcost::commands
