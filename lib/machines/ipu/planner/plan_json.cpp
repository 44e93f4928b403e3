#include "machines/ipu/planner/plan_json.hpp"

#include "io/target_file.hpp"
#include "machines/ipu/planner/problem_json.hpp"

namespace vcost::planner {
namespace {

using io::Json;

constexpr std::uint64_t kPlanFormatVersion = 1;

Partition readPartition(Json json) {
  json.allowOnly({"vertex", "inChannelGrain", "swapOperands", "expandedDims", "splits",
                  "serialInChannels", "serialOutChannels", "serialRows", "serialField",
                  "serialGroups", "foldKernel"});
  const Json splits = json.at("splits");
  splits.allowOnly({"groups", "rows", "field", "kernel", "inChannels", "outChannels"});
  return {.vertex = std::string(json.at("vertex").string()),
          .inChannelGrain = json.at("inChannelGrain").count(),
          .swapOperands = json.at("swapOperands").boolean(),
          .expandedDims = readExtents(json.at("expandedDims"), 1),
          .splits = {.groups = splits.at("groups").count(),
                     .rows = splits.at("rows").count(),
                     .field = readExtents(splits.at("field"), 1),
                     .kernel = splits.at("kernel").count(),
                     .inChannels = splits.at("inChannels").count(),
                     .outChannels = splits.at("outChannels").count()},
          .serialInChannels = json.at("serialInChannels").count(),
          .serialOutChannels = json.at("serialOutChannels").count(),
          .serialRows = json.countOr("serialRows", 1),
          .serialField = json.countOr("serialField", 1),
          .serialGroups = json.countOr("serialGroups", 1),
          .foldKernel = json.find("foldKernel") && json.at("foldKernel").boolean()};
}

void writePassPlans(io::JsonWriter& json, const std::vector<PassPlan>& passes) {
  json.beginArray();
  for (const PassPlan& pass : passes) {
    json.beginObject().member("pass", spelling(pass.pass)).member("cycles", pass.cycles());
    json.member("flops", pass.flops).member("shareOfPeak", pass.shareOfPeak);
    json.member("tempBytesPerTile", pass.tempBytesPerTile).member("tiles", pass.tiles);
    writePhases(json.member("fidelity", spelling(pass.fidelity)).key("phases"), pass.phases);
    writePartition(json.key("partition"), pass.partition);
    json.endObject();
  }
  json.endArray();
}

} // namespace

void writePartition(io::JsonWriter& json, const Partition& partition) {
  const Partition::Splits& splits = partition.splits;
  json.beginObject()
      .member("vertex", partition.vertex)
      .member("inChannelGrain", partition.inChannelGrain);
  json.member("swapOperands", partition.swapOperands).array("expandedDims", partition.expandedDims);
  json.key("splits").beginObject().member("groups", splits.groups).member("rows", splits.rows);
  json.array("field", splits.field).member("kernel", splits.kernel);
  json.member("inChannels", splits.inChannels)
      .member("outChannels", splits.outChannels)
      .endObject();
  json.member("serialInChannels", partition.serialInChannels);
  json.member("serialOutChannels", partition.serialOutChannels);
  json.member("serialRows", partition.serialRows).member("serialField", partition.serialField);
  json.member("serialGroups", partition.serialGroups).member("foldKernel", partition.foldKernel);
  json.endObject();
}

void writePhases(io::JsonWriter& json, const Phases& phases) {
  json.beginObject()
      .member("exchange", phases.exchange)
      .member("rearrangement", phases.rearrangement);
  json.member("compute", phases.compute).member("reduction", phases.reduction);
  json.member("sync", phases.sync).endObject();
}

void writePlan(io::JsonWriter& json, const Plan& plan, const Target& target) {
  json.member("version", kPlanFormatVersion)
      .member("target", target.name())
      .member("cycles", plan.cycles())
      .member("flops", plan.flops())
      .member("seconds", static_cast<double>(plan.cycles()) / target.clockHz())
      .member("shareOfPeak", plan.shareOfPeak())
      .member("tempBytesPerTile", plan.tempBytesPerTile())
      .member("fidelity", spelling(plan.fidelity()));
  writePhases(json.key("phases"), plan.phases());
  writeProblem(json.key("problem"), plan.problem);
  writePassPlans(json.key("plans"), plan.passes);
  if (!plan.runnersUp.empty()) {
    writePassPlans(json.key("runnersUp"), plan.runnersUp);
  }
  if (!plan.warnings.empty()) {
    json.array("warnings", plan.warnings);
  }
  io::writeTarget(json.key("targetKeys"), target);
}

Plan costSavedPlan(const Planner& planner, Json saved) {
  io::checkVersion(saved, kPlanFormatVersion);
  std::vector<Partition> partitions;
  for (const Json pass : saved.at("plans").array()) {
    partitions.push_back(readPartition(pass.at("partition")));
  }
  return planner.cost(readProblem(saved.at("problem")), partitions);
}

} // namespace vcost::planner
