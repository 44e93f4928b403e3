// The forms that programs read.

#include "commands/model/summary.hpp"
#include "core/text.hpp"
#include "io/csv_writer.hpp"
#include "io/json_writer.hpp"
#include "machines/ipu/planner/plan_json.hpp"

#include <fmt/core.h>

#include <limits>

namespace vcost::commands {
namespace {

void writeLayer(io::JsonWriter& json, const model::Layer& layer, const Target& target) {
  json.beginObject().member("name", layer.name).member("op", layer.op);
  if (layer.outputShape) {
    json.array("outputShape", *layer.outputShape);
  } else {
    json.key("outputShape").value(std::numeric_limits<double>::quiet_NaN()); // Written as null.
  }
  json.member("macs", layer.macs).member("cycles", layer.cycles());
  json.member("fidelity", fidelityText(layer)).member("status", statusText(layer));
  json.member("seconds", secondsOf(layer, target)).member("flops", layer.flops);
  json.member("bytes", layer.bytes).member("tempBytes", layer.tempBytes);
  planner::writePhases(json.key("phases"), layer.phases);
  json.member("plan", layer.plan).endObject();
}

void writeMemory(io::JsonWriter& json, const model::Memory& memory) {
  json.beginObject().member("weights", memory.weights).member("activations", memory.activations);
  json.member("temporaries", memory.temporaries).member("total", memory.total());
  json.member("capacity", memory.capacity).member("fits", memory.fits());
  json.member("peakLayer", memory.peakLayer).endObject();
}

void writeCostMembers(io::JsonWriter& json, const model::NetworkCost& cost) {
  json.member("target", cost.target.name()).member("cycles", cost.cycles());
  json.member("seconds", cost.seconds()).member("macs", cost.macs());
  json.member("shareOfPeak", cost.shareOfPeak()).member("fidelity", spelling(cost.fidelity()));
  json.member("lowerBound", cost.isLowerBound());
  planner::writePhases(json.key("phases"), cost.phases());
  writeMemory(json.key("memory"), cost.memory);
  json.key("unmodelled").beginArray();
  for (const model::Layer* layer : unmodelledLayers(cost)) {
    json.beginObject().member("name", layer->name).member("op", layer->op);
    json.member("reason", layer->plan).endObject();
  }
  json.endArray().key("layers").beginArray();
  for (const model::Layer& layer : cost.layers) {
    writeLayer(json, layer, cost.target);
  }
  json.endArray();
}

} // namespace

std::string networkJson(const NetworkReport& report) {
  std::string text;
  io::JsonWriter json(text);
  json.beginObject().member("network", report.name).array("warnings", report.warnings);
  writeCostMembers(json, report.costs.front());
  if (report.costs.size() > 1) {
    json.key("targets").beginArray();
    for (const model::NetworkCost& cost : report.costs) {
      writeCostMembers(json.beginObject(), cost);
      json.endObject();
    }
    json.endArray();
  }
  json.endObject();
  return text + '\n';
}

std::string networkCsv(const NetworkReport& report) {
  std::vector<std::string> row{"target",  "name",     "op",     "outputShape", "macs",  "cycles",
                               "seconds", "fidelity", "status", "flops",       "bytes", "plan"};
  for (const NamedPhase& phase : kNamedPhases) {
    row.emplace_back(phase.name);
  }
  std::string text = io::csvRecord(row);
  for (const model::NetworkCost& cost : report.costs) {
    for (const model::Layer& layer : cost.layers) {
      row = {printable(cost.target.name()),
             printable(layer.name),
             printable(layer.op),
             shapeText(layer.outputShape),
             std::to_string(layer.macs),
             std::to_string(layer.cycles()),
             fmt::format("{}", secondsOf(layer, cost.target)),
             std::string(fidelityText(layer)),
             std::string(statusText(layer)),
             std::to_string(layer.flops),
             std::to_string(layer.bytes),
             printable(layer.plan)};
      for (const NamedPhase& phase : kNamedPhases) {
        row.push_back(std::to_string(layer.phases.*phase.cycles));
      }
      text += io::csvRecord(row);
    }
  }
  return text;
}

} // namespace vcost::commands
