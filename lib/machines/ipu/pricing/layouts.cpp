#include "machines/ipu/pricing/layouts.hpp"

#include "machines/ipu/program/step_cycles.hpp"
#include "work/operations.hpp"

#include <array>
#include <map>

namespace vcost::model {

std::set<const WorkStep*> stepsWithOperandsInPlace(const WorkGraph& graph) {
  // A layout is known by the first tensor that had it.
  std::map<DataId, DataId> layouts;
  std::map<std::array<std::uint64_t, 4>, DataId> ofProducts;
  std::set<const WorkStep*> inPlace;
  for (const WorkStep& step : graph.steps) {
    if (step.writes.empty()) {
      continue;
    }
    const DataId result = step.writes.front();
    std::optional<DataId> layout;
    if (const auto* product = firstOf<work::Product>(step.operations)) {
      const auto [m, k, n, groups] = equivalentMatmul(*product);
      layout = ofProducts.try_emplace({m, k, n, groups}, result).first->second;
    } else if (isOnly<work::Map, work::Cast>(step.operations)) {
      bool areAlike = true;
      for (const DataId id : step.reads) {
        if (graph[id].elements() == graph[result].elements()) {
          const DataId own =
              layouts.try_emplace(graph.rootOf(id), layout.value_or(result)).first->second;
          layout = layout.value_or(own);
          areAlike = areAlike && layout == own;
        } else {
          areAlike = false;
        }
      }
      if (areAlike) {
        inPlace.insert(&step);
      }
    }
    for (const DataId id : step.writes) {
      layouts[id] = layout.value_or(id);
    }
  }
  return inPlace;
}

Count cyclesToFetchWeights(const planner::Plan& plan, const IpuTarget& ipu) {
  const auto* matmul = std::get_if<planner::Matmul>(&plan.problem.operation);
  if (matmul == nullptr) {
    return 0;
  }
  const planner::Partition& partition = plan.passes.front().partition;
  const planner::Partition::Splits& splits = partition.splits;
  const Count columns =
      ceilDiv(matmul->n, partition.swapOperands ? splits.rows : splits.outChannels);
  const Count bytes = ceilDiv(matmul->groups, splits.groups) *
                      ceilDiv(matmul->k, splits.inChannels) * columns * sizeOf(plan.problem.type);
  if (!partition.swapOperands) { // Each of the tiles that use them holds a share already.
    return graph::transferCycles(ipu, 0, bytes - bytes / splits.rows, 0);
  }
  const bool isJoint = splits.outChannels % ipu.tilesPerSharedExchangeBus == 0;
  return graph::transferCycles(ipu, 0, isJoint ? 0 : bytes, isJoint ? bytes : 0);
}

} // namespace vcost::model
