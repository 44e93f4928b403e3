#include "machines/ipu/pricing/layouts.hpp"

#include "machines/ipu/program/step_cycles.hpp"
#include "work/operations.hpp"

#include <array>
#include <map>

namespace vcost::model {
namespace {

class LayoutFollower {
public:
  explicit LayoutFollower(const WorkGraph& graph) : graph_(&graph) {}

  void follow(const WorkStep& step) {
    std::optional<DataId> layout;
    if (const auto* product = firstOf<work::Product>(step.operations)) {
      layout = afterProduct(step, *product);
    } else if (isOnly<work::Map, work::Cast>(step.operations)) {
      layout = afterMap(step);
    }
    for (const DataId id : step.writes) {
      layouts_[id] = layout.value_or(id);
    }
  }

  [[nodiscard]] Layouts found() && { return std::move(found_); }

private:
  DataId afterProduct(const WorkStep& step, const work::Product& product) {
    const auto made =
        step.reads.empty() ? layouts_.end() : layouts_.find(graph_->rootOf(step.reads.front()));
    const bool isMade = made != layouts_.end();
    if (isMade && (!grouped_.contains(made->second) || product.type == Type::Quarter) &&
        regrouped_.insert(made->first).second) {
      found_.regrouping.insert(&step);
    }
    const auto [m, k, n, groups] = equivalentMatmul(product);
    return *grouped_
                .insert(
                    ofProducts_.try_emplace({m, k, n, groups}, step.writes.front()).first->second)
                .first;
  }

  std::optional<DataId> afterMap(const WorkStep& step) {
    const DataId result = step.writes.front();
    std::optional<DataId> layout;
    bool areAlike = true;
    for (const DataId id : step.reads) {
      if ((*graph_)[id].elements() != (*graph_)[result].elements()) {
        areAlike = false;
        continue;
      }
      const DataId own =
          layouts_.try_emplace(graph_->rootOf(id), layout.value_or(result)).first->second;
      layout = layout.value_or(own);
      areAlike = areAlike && layout == own;
    }
    if (areAlike) {
      found_.inPlace.insert(&step);
    }
    return layout;
  }

  const WorkGraph* graph_;
  /// A layout is known by the first tensor that had it.
  std::map<DataId, DataId> layouts_;
  std::map<std::array<std::uint64_t, 4>, DataId> ofProducts_;
  std::set<DataId> grouped_;   ///< The layouts that products leave.
  std::set<DataId> regrouped_; ///< Tensors of which a grouped copy has been made.
  Layouts found_;
};

} // namespace

Layouts layoutsIn(const WorkGraph& graph) {
  LayoutFollower follower(graph);
  for (const WorkStep& step : graph.steps) {
    if (!step.writes.empty()) {
      follower.follow(step);
    }
  }
  return std::move(follower).found();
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
