#include "machines/ipu/pricing/layouts.hpp"

#include "machines/ipu/program/step_cycles.hpp"
#include "work/steps.hpp"

#include <array>
#include <map>

namespace vcost::model {
namespace {

class LayoutFollower {
public:
  explicit LayoutFollower(const Tasks& tasks) : tasks_(&tasks) {}

  void follow(const Task& task) {
    std::optional<TensorId> layout;
    if (const auto* product = firstOf<work::Product>(task.work)) {
      layout = afterProduct(task, *product);
    } else if (isOnly<work::Map, work::Cast, work::Rows>(task.work)) {
      layout = afterMap(task);
    }
    if (isOnly<work::Rows>(task.work) && !task.reads.empty() &&
        !tasks_->writerOf(task.reads.front())) {
      found_.onInputs.insert(&task);
    }
    for (const TensorId id : task.beginsLoop() ? Few() : task.writes) {
      layouts_[id] = layout.value_or(id);
    }
  }

  [[nodiscard]] Layouts found() && { return std::move(found_); }

private:
  TensorId afterProduct(const Task& task, const work::Product& product) {
    const auto made =
        task.reads.empty() ? layouts_.end() : layouts_.find(tasks_->rootOf(task.reads.front()));
    const bool isMade = made != layouts_.end();
    if (isMade && (!grouped_.contains(made->second) || product.type == Element::F8) &&
        regrouped_.insert(made->first).second) {
      found_.regrouping.insert(&task);
    }
    const auto [m, k, n, groups] = equivalentMatmul(product);
    const Task* first = firstProducts_.try_emplace({m, k, n, groups}, &task).first->second;
    if (first != &task) {
      found_.outlined.insert({first, &task});
    }
    return *grouped_.insert(first->writes.front()).first;
  }

  std::optional<TensorId> afterMap(const Task& task) {
    const TensorId result = task.writes.front();
    std::optional<TensorId> layout;
    bool areAlike = true;
    for (const TensorId id : task.reads) {
      if (tasks_->elementsOf(id) != tasks_->elementsOf(result)) {
        areAlike = false;
        continue;
      }
      const TensorId own =
          layouts_.try_emplace(tasks_->rootOf(id), layout.value_or(result)).first->second;
      layout = layout.value_or(own);
      areAlike = areAlike && layout == own;
    }
    if (areAlike) {
      found_.inPlace.insert(&task);
    }
    return layout;
  }

  const Tasks* tasks_;
  /// A layout is known by the first tensor that had it.
  std::map<TensorId, TensorId> layouts_;
  std::map<std::array<std::uint64_t, 4>, const Task*> firstProducts_;
  std::set<TensorId> grouped_;   ///< The layouts that products leave.
  std::set<TensorId> regrouped_; ///< Tensors of which a grouped copy has been made.
  Layouts found_;
};

} // namespace

Layouts layoutsIn(const Tasks& tasks) {
  LayoutFollower follower(tasks);
  for (const Task& task : tasks.all()) {
    if (!task.writes.empty()) {
      follower.follow(task);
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
