// Attention is told by its data flow: a product, element-wise work on its scores, a softmax, more
// such work, and a product that sums over the softmax's columns.

#include "passes/passes.hpp"
#include "work/flow.hpp"
#include "work/operations.hpp"

#include <algorithm>

namespace vcost::model::passes {
namespace {

constexpr std::size_t kMostStepsOnScores = 12;

/// Null unless that is all that the step does, but for reordering or casting the operands.
const planner::Matmul* matmulOf(const WorkStep* step) {
  if (step == nullptr || step->isGone() || step->reads.size() != 2 ||
      !isOnly<work::Product, work::Cast, work::Move, work::Map>(step->operations)) {
    return nullptr;
  }
  const auto* product = firstOf<work::Product>(step->operations);
  return product == nullptr ? nullptr : std::get_if<planner::Matmul>(&product->operation);
}

class AttentionFinder {
public:
  explicit AttentionFinder(WorkGraph& graph) : graph_(&graph), flow_(graph) {}

  void tryAround(WorkStep& softmax) {
    const auto* rows = firstOf<work::Rows>(softmax.operations);
    if (rows == nullptr || rows->kind != work::Rows::Kind::Softmax ||
        !isOnly<work::Rows>(softmax.operations)) {
      return;
    }
    scores_ = rows->rows * rows->columns;
    keys_ = rows->columns;
    between_ = {&softmax};
    WorkStep* first = productBefore(softmax);
    WorkStep* second = first == nullptr ? nullptr : productAfter(softmax);
    if (second != nullptr && first->runs == second->runs) {
      merge(*first, *second, rows->type);
    }
  }

private:
  [[nodiscard]] bool worksOnScores(const WorkStep* step) const {
    return step != nullptr && !step->isGone() && isOnly<work::Map, work::Cast>(step->operations) &&
           (*graph_)[step->writes.front()].elements() == scores_ &&
           between_.size() < kMostStepsOnScores;
  }

  WorkStep* productBefore(const WorkStep& step) {
    for (const DataId id : flow_.activationsOf(step)) {
      WorkStep* maker = flow_.maker(id);
      if ((*graph_)[id].elements() != scores_ || flow_.soleReader(id) != &step) {
        continue;
      }
      if (const planner::Matmul* matmul = matmulOf(maker);
          matmul != nullptr && matmul->n == keys_ && !(*graph_)[maker->reads[1]].constant) {
        return maker;
      }
      if (worksOnScores(maker)) {
        between_.push_back(maker);
        if (WorkStep* found = productBefore(*maker)) {
          return found;
        }
        between_.pop_back();
      }
    }
    return nullptr;
  }

  /// The one product that all paths from the softmax lead to.
  WorkStep* productAfter(const WorkStep& softmax) {
    WorkStep* found = nullptr;
    for (std::vector<DataId> pending{softmax.writes.front()}; !pending.empty();) {
      const DataId id = pending.back();
      pending.pop_back();
      if (flow_.isOutput(id)) {
        return nullptr;
      }
      for (WorkStep* reader : flow_.readers(id)) {
        const planner::Matmul* matmul = matmulOf(reader);
        if (matmul != nullptr && matmul->k == keys_ && flow_.isSame(reader->reads[0], id) &&
            found == nullptr) {
          found = reader;
        } else if (!worksOnScores(reader)) {
          return nullptr;
        } else if (std::ranges::count(between_, reader) == 0) {
          between_.push_back(reader);
          pending.push_back(reader->writes.front());
        }
      }
    }
    return found;
  }

  [[nodiscard]] work::Attention geometryOf(const WorkStep& first, const WorkStep& second,
                                           Type type) const {
    const planner::Matmul& scoring = *matmulOf(&first);
    Shape shape = (*graph_)[first.writes.front()].shape.value_or(Shape());
    shape.resize(std::max<std::size_t>(shape.size(), 2), 1);
    const Count queries = shape[shape.size() - 2];
    const Count batch = shape.size() > 3 ? shape.front() : 1;
    const Count heads = max(1, scores_ / (batch * queries * keys_));
    const Count kvHeads = ceilDiv(scoring.groups, batch);
    return {.type = type,
            .batch = batch,
            .queries = queries,
            .keys = keys_,
            .heads = heads,
            .kvHeads = heads % kvHeads == 0 ? kvHeads : heads,
            .headSize = scoring.k,
            .valueSize = matmulOf(&second)->n};
  }

  void merge(WorkStep& first, WorkStep& second, Type type) {
    work::Attention attention = geometryOf(first, second, type);
    std::vector<DataId> reads{first.reads[0], first.reads[1], second.reads[1]};
    const auto isOutside = [&](DataId id) {
      const WorkStep* maker = flow_.maker(id);
      return maker != &first && std::ranges::count(between_, maker) == 0;
    };
    for (WorkStep* step : between_) {
      std::ranges::copy_if(step->reads, std::back_inserter(reads), isOutside);
      WorkGraph::bequeath(*step, second);
    }
    WorkGraph::bequeath(first, second);
    second.operations = {attention};
    second.reads = std::move(reads);
    graph_->recognise(second, "Attention");
  }

  WorkGraph* graph_;
  DataFlow flow_;
  Count scores_;
  Count keys_;
  std::vector<WorkStep*> between_;
};

/// Takes into an attention step what only arranges its operands or its result.
class OperandFolder {
public:
  explicit OperandFolder(WorkGraph& graph) : graph_(&graph), flow_(graph) {}

  void foldInto(WorkStep& step) {
    constexpr std::size_t kOperands = 3; // Queries, keys and values.
    auto* attention = firstOf<work::Attention>(step.operations);
    if (attention == nullptr || step.operations.size() != 1 || step.reads.size() < kOperands) {
      return;
    }
    foldOperand(step, step.reads[0]);
    const Count repeats = foldOperand(step, step.reads[1]);
    if (foldOperand(step, step.reads[2]) == repeats && attention->kvHeads % repeats == 0) {
      attention->kvHeads /= repeats;
    }
    if (WorkStep* next = flow_.soleReader(step.writes.front());
        next != nullptr && next->role == Role::Reorder && !next->operations.empty()) {
      step.writes.front() = next->writes.front();
      WorkGraph::bequeath(*next, step);
    }
    // A decoder's mask follows from the positions, so its kernel needs none.
    const bool extendsCache = (*graph_)[graph_->rootOf(step.reads[1])].isCache;
    const auto isCausalMask = [&](DataId id) {
      const WorkTensor& mask = (*graph_)[id];
      return mask.isCausal || (extendsCache && !mask.constant && !flow_.isInput(id));
    };
    const auto masks =
        std::remove_if(step.reads.begin() + kOperands, step.reads.end(), isCausalMask);
    attention->causal = attention->causal || masks != step.reads.end();
    step.reads.erase(masks, step.reads.end());
  }

private:
  /// Returns how many times over the operand was repeated.
  Count foldOperand(WorkStep& attention, DataId& operand) {
    Count repeats = 1;
    const WorkStep* reader = &attention;
    for (WorkStep* maker = flow_.maker(operand);
         maker != nullptr && flow_.soleReader(operand) == reader && onlyArranges(*maker);
         maker = flow_.maker(operand)) {
      const DataId source = flow_.activationsOf(*maker).front();
      repeats *= max(1, (*graph_)[operand].elements() / max(1, (*graph_)[source].elements()));
      operand = source;
      reader = maker;
      WorkGraph::bequeath(*maker, attention);
    }
    return repeats;
  }

  [[nodiscard]] bool onlyArranges(const WorkStep& step) const {
    if (step.isGone() || step.operations.size() != 1 || flow_.activationsOf(step).size() != 1) {
      return false;
    }
    const auto* map = firstOf<work::Map>(step.operations);
    const bool scales = map != nullptr && map->operand == 1 &&
                        (map->op == work::Op::Multiply || map->op == work::Op::Divide);
    return scales || step.role == Role::Reorder || step.role == Role::Broadcast;
  }

  WorkGraph* graph_;
  DataFlow flow_;
};

/// Takes out the steps whose results were read in `before`, and no longer are.
void removeOrphans(WorkGraph& graph, const DataFlow& before) {
  std::vector<bool> isRead(graph.tensors.size());
  const auto index = [&](DataId id) { return static_cast<std::size_t>(graph.rootOf(id)); };
  for (auto step = graph.steps.rbegin(); step != graph.steps.rend(); ++step) {
    const bool isOrphan = std::ranges::all_of(step->writes, [&](DataId id) {
      return !isRead[index(id)] && !before.readers(id).empty() && !before.isOutput(id);
    });
    if (isOrphan && !step->operations.empty() && macsOf(step->operations) == 0) {
      graph.remove(*step, "a mask that attention does without");
    }
    for (const DataId id : step->isGone() ? std::vector<DataId>() : step->reads) {
      isRead[index(id)] = true;
    }
  }
}

} // namespace

void recogniseAttention(WorkGraph& graph) {
  AttentionFinder finder(graph);
  for (WorkStep& step : graph.steps) {
    finder.tryAround(step);
  }
  graph.sweep();
  const DataFlow before(graph);
  OperandFolder folder(graph);
  for (WorkStep& step : graph.steps) {
    folder.foldInto(step);
  }
  removeOrphans(graph, before);
  graph.sweep();
}

} // namespace vcost::model::passes
