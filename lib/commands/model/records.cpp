// The forms that programs read.

#include "commands/model/groups.hpp"
#include "commands/model/launches.hpp"
#include "commands/model/summary.hpp"
#include "io/csv_writer.hpp"
#include "io/json_writer.hpp"
#include "machines/ipu/planner/plan_json.hpp"
#include "machines/ipu/program/program_json.hpp"

#include <fmt/core.h>

namespace vcost::commands {
namespace {

constexpr std::size_t kMostModulesRecorded = 200;

void writeShares(io::JsonWriter& json, const model::Layer::Share& prefill,
                 const model::Layer::Share& decoding, const Target& target) {
  for (const auto& [key, share] : {std::pair("prefill", prefill), {"decoding", decoding}}) {
    json.key(key).beginObject().member("seconds", secondsOf(share.cycles, target));
    json.member("flops", share.flops).member("bytes", share.bytes).endObject();
  }
}

void writeLayer(io::JsonWriter& json, const model::Layer& layer, const model::NetworkCost& cost) {
  const Target& target = cost.target;
  json.beginObject().member("name", layer.name).member("op", layer.op);
  if (!layer.partOf.empty()) {
    json.member("partOf", layer.partOf);
  }
  if (layer.outputShape) {
    json.array("outputShape", *layer.outputShape);
  } else {
    json.member("outputShape", ValueView());
  }
  json.member("macs", macsOf(layer.macs, cost)).member("cycles", layer.cycles());
  json.member("fidelity", fidelityText(layer)).member("status", statusText(layer));
  json.member("seconds", secondsOf(layer.cycles(), target)).member("flops", layer.flops);
  json.member("bytes", layer.bytes).member("tempBytes", layer.tempBytes);
  json.member("bytesBefore", layer.bytesBefore).member("bytesAfter", layer.bytesAfter);
  planner::writePhases(json.key("phases"), layer.phases);
  if (cost.generation) {
    writeShares(json, layer.prefill, layer.decoding(), target);
  }
  if (!layer.program.empty()) {
    json.key("partitions").beginArray();
    for (const planner::Partition& partition : layer.partitions) {
      planner::writePartition(json, partition);
    }
    graph::writeProgram(json.endArray().key("program"), layer.program);
  }
  json.member("plan", layer.plan).endObject();
}

void writeStages(io::JsonWriter& json, const model::NetworkCost& cost) {
  json.beginArray();
  for (const model::Stage& stage : stagesOf(cost)) {
    json.beginObject().member("firstLayer", stage.firstLayer).member("layers", stage.layers);
    json.member("cycles", stage.cycles);
    json.member("seconds", secondsOf(stage.cycles, cost.target));
    writeMemory(json.member("sentBytes", stage.sentBytes).key("memory"), stage.memory);
    json.endObject();
  }
  json.endArray();
}

void writeGroups(io::JsonWriter& json, const Groups& groups, const model::NetworkCost& cost) {
  json.beginArray();
  for (const Group& group : groups) {
    group.costIn(cost).writeMembers(json.beginObject().member("name", group.name), cost);
    json.endObject();
  }
  json.endArray();
}

void writeTotals(io::JsonWriter& json, const model::NetworkCost& cost) {
  json.member("target", cost.target.name()).member("cycles", cost.cycles());
  json.member("seconds", cost.seconds());
  writeTimes(json, cost.generation, cost.training);
  if (cost.generation) {
    const GroupCost all = wholeOf(cost).costIn(cost);
    writeShares(json, all.prefill, all.decoding(), cost.target);
  }
  json.member("waitSeconds", secondsOf(cost.waitCycles, cost.target));
  json.member("runsPerSecond", cost.runsPerSecond());
  json.member("macs", macsOf(cost)).member("partialMacs", mayLackMacs(cost));
  json.member("shareOfPeak", cost.shareOfPeak()).member("fidelity", spelling(cost.fidelity()));
  json.member("lowerBound", cost.isLowerBound());
  if (cost.runtime.empty()) {
    json.member("runtime", ValueView());
  } else {
    json.member("runtime", cost.runtime);
  }
  json.member("devices", cost.devices)
      .member("replicas", cost.replicas)
      .member("collectiveBytes", cost.collectiveBytes);
  json.member("hostBytes", cost.hostBytes);
  json.member("trafficBytes", cost.trafficBytes).member("residentBytes", cost.residentBytes);
}

void writeCostMembers(io::JsonWriter& json, const model::NetworkCost& cost, bool listsLaunches) {
  writeTotals(json, cost);
  planner::writePhases(json.key("phases"), cost.phases());
  writeMemory(json.key("memory"), cost.memory);
  writeStages(json.key("stages"), cost);
  json.key("unmodelled").beginArray();
  for (const model::Layer* layer : unmodelledLayers(cost)) {
    json.beginObject().member("name", layer->name).member("op", layer->op);
    json.member("reason", layer->plan).endObject();
  }
  writeGroups(json.endArray().key("operators"), byOperator(cost), cost);
  writeGroups(json.key("modules"), byModule(cost, kMostModulesRecorded), cost);
  json.key("layers").beginArray();
  for (const model::Layer& layer : cost.layers) {
    writeLayer(json, layer, cost);
  }
  json.endArray();
  if (listsLaunches) {
    writeLaunches(json, cost);
  }
}

} // namespace

void writeMemory(io::JsonWriter& json, const model::Memory& memory) {
  json.beginObject();
  for (const MemoryPart& part : kMemoryParts) {
    json.member(part.key, memory.*part.bytes);
  }
  json.member("total", memory.total()).member("capacity", memory.capacity);
  json.member("fits", memory.fits()).member("peakLayer", memory.peakLayer).endObject();
}

void writeTimes(io::JsonWriter& json, const std::optional<model::GenerationTimes>& generation,
                const std::optional<model::TrainingTimes>& training) {
  if (generation) {
    for (const GenerationFigure& figure :
         {kFirstToken, kLaterToken, kTokenRate, kDeviceRate, kUserRate}) {
      json.member(figure.key, *generation.*figure.value);
    }
    if (generation->concurrency != 0) {
      json.member("concurrency", generation->concurrency).member("running", generation->running);
    }
  }
  if (training) {
    json.member("microBatches", training->microBatches)
        .member("samplesPerSecond", training->samplesPerSecond);
    if (training->tokensPerSecond != 0) {
      json.member("tokensPerSecond", training->tokensPerSecond);
      json.member("tokensPerSecondPerDevice", training->tokensPerSecondPerDevice);
    }
    json.member("mfu", training->modelShareOfPeak).member("bubbleSeconds", training->bubbleSeconds);
    json.member("communicationSeconds", training->communicationSeconds);
    json.member("recomputationSeconds", training->recomputationSeconds);
    json.member("optimizerSeconds", training->optimizerSeconds);
  }
}

void writeNetwork(io::JsonWriter& json, const NetworkReport& report) {
  json.beginObject().member("network", report.name).array("warnings", report.warnings);
  if (const auto& request = report.request) {
    const model::NetworkCost& first = report.costs.front();
    json.member("batch", request->concurrency && first.generation ? first.generation->running
                                                                  : request->batch);
    json.member("prompt", request->prompt)
        .member("generate", first.training ? 0 : request->generate);
  }
  writeCostMembers(json, report.costs.front(), report.listsLaunches);
  if (report.costs.size() > 1) {
    json.key("targets").beginArray();
    for (const model::NetworkCost& cost : report.costs) {
      writeCostMembers(json.beginObject(), cost, report.listsLaunches);
      json.endObject();
    }
    json.endArray();
  }
  json.endObject();
}

std::string networkJson(const NetworkReport& report) {
  return io::jsonLine([&](io::JsonWriter& json) { writeNetwork(json, report); });
}

std::string networkCsv(const NetworkReport& report) {
  if (report.listsLaunches) {
    return launchesCsv(report.costs);
  }
  std::vector<std::string> row{"target",  "name",     "op",     "outputShape", "macs",  "cycles",
                               "seconds", "fidelity", "status", "flops",       "bytes", "plan"};
  for (const NamedPhase& phase : kNamedPhases) {
    row.emplace_back(phase.key);
  }
  if (report.costs.front().generation) {
    row.insert(row.end(), {"prefillSeconds", "decodingSeconds"});
  }
  std::string text = io::csvRecord(row);
  for (const model::NetworkCost& cost : report.costs) {
    const Target& target = cost.target;
    for (const model::Layer& layer : cost.layers) {
      row = {target.name(),
             layer.name,
             layer.op,
             shapeText(layer.outputShape),
             macsOf(layer.macs, cost).text(),
             std::to_string(layer.cycles()),
             fmt::format("{}", secondsOf(layer.cycles(), target)),
             std::string(fidelityText(layer)),
             std::string(statusText(layer)),
             std::to_string(layer.flops),
             std::to_string(layer.bytes),
             layer.plan};
      for (const NamedPhase& phase : kNamedPhases) {
        row.push_back(std::to_string(layer.phases.*phase.cycles));
      }
      if (cost.generation) {
        row.push_back(fmt::format("{}", secondsOf(layer.prefill.cycles, target)));
        row.push_back(fmt::format("{}", secondsOf(layer.decoding().cycles, target)));
      }
      text += io::csvRecord(row);
    }
  }
  return text;
}

} // namespace vcost::commands
