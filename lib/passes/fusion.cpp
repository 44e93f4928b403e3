#include "passes/passes.hpp"
#include "work/flow.hpp"
#include "work/operations.hpp"

#include <algorithm>
#include <map>

namespace vcost::model::passes {
namespace {

/// Compilers bound a kernel too, and the bound keeps this pass linear.
constexpr std::size_t kMostSourcesInKernel = 64;

bool isMapping(const WorkStep& step) { return isOnly<work::Map, work::Cast>(step.operations); }

bool isPointwise(const WorkStep& step) {
  return isOnly<work::Map, work::Cast, work::Move, work::Gather>(step.operations);
}

bool isMemoryBound(const WorkStep& step) {
  return isOnly<work::Map, work::Cast, work::Move, work::Gather, work::Rows, work::Reduce,
                work::Pool>(step.operations);
}

/// Null unless the step is one product, with at most element-wise work around it.
work::Product* soleProductOf(WorkStep& step) {
  const auto products = std::ranges::count_if(step.operations, [](const work::Step& operation) {
    return std::holds_alternative<work::Product>(operation);
  });
  const bool isPlain = isOnly<work::Product, work::Map, work::Cast, work::Move>(step.operations);
  return products == 1 && isPlain ? firstOf<work::Product>(step.operations) : nullptr;
}

planner::Matmul* soleMatmulOf(WorkStep& step) {
  work::Product* product = soleProductOf(step);
  return product == nullptr ? nullptr : std::get_if<planner::Matmul>(&product->operation);
}

/// A kernel reads a part of a tensor, or a repeated or transposed one, through strides.
void dissolveStridedReads(WorkGraph& graph) {
  const DataFlow flow(graph);
  for (WorkStep& step : graph.steps) {
    if (!isOnly<work::Move>(step.operations) || step.reads.empty() ||
        std::ranges::any_of(step.writes, [&](DataId id) { return flow.isOutput(id); })) {
      continue;
    }
    const std::span readers = flow.readers(step.writes.front());
    const auto multiplies = [](WorkStep* reader) { return soleMatmulOf(*reader) != nullptr; };
    const bool isTransposedOperand =
        step.role == Role::Reorder && !readers.empty() && std::ranges::all_of(readers, multiplies);
    if ((step.role == Role::Slice || step.role == Role::Broadcast || isTransposedOperand) &&
        !readers.empty()) {
      graph.dissolve(step, "its readers take it in place");
    }
  }
  graph.sweep();
}

/// Products of one matrix with several sets of weights become one with all the weights.
void mergeSiblings(WorkGraph& graph) {
  std::map<std::array<std::uint64_t, 6>, WorkStep*> eldest;
  for (WorkStep& step : graph.steps) {
    const planner::Matmul* matmul = soleMatmulOf(step);
    if (matmul == nullptr || step.reads.size() < 2 || graph[step.reads[0]].viewOf ||
        step.role == Role::Routing ||
        !std::all_of(step.reads.begin() + 1, step.reads.end(),
                     [&](DataId id) { return graph[id].constant; })) {
      continue;
    }
    const work::Product& product = *soleProductOf(step);
    const auto [found, isFirst] =
        eldest.try_emplace({static_cast<std::uint64_t>(step.reads[0]), matmul->m, matmul->k,
                            matmul->groups, product.weightBits, step.runs.value()},
                           &step);
    if (WorkStep& kept = *found->second; !isFirst && kept.sources.size() < kMostSourcesInKernel) {
      soleMatmulOf(kept)->n += matmul->n;
      soleProductOf(kept)->macs += product.macs;
      kept.reads.insert(kept.reads.end(), step.reads.begin() + 1, step.reads.end());
      kept.writes.insert(kept.writes.end(), step.writes.begin(), step.writes.end());
      WorkGraph::bequeath(step, kept);
    }
  }
  graph.sweep();
}

/// Grows kernels in the order of the graph: a step takes in the makers of what it reads. A maker
/// only ever moves later, and never past a reader, so the order stays one that can run.
class KernelGrower {
public:
  explicit KernelGrower(WorkGraph& graph) : graph_(&graph), flow_(graph) {}

  /// Calls `joins(maker, step, tensor)` for each tensor that links two steps which could be one.
  template <typename Joins> void grow(const Joins& joins) {
    for (WorkStep& step : graph_->steps) {
      for (const DataId id : flow_.activationsOf(step)) {
        WorkStep* maker = heirOf(flow_.maker(id));
        if (maker != nullptr && maker != &step && maker->runs == step.runs &&
            maker->sources.size() + step.sources.size() <= kMostSourcesInKernel &&
            joins(*maker, step, id) && canWait(*maker, step)) {
          absorb(*maker, step);
        }
      }
    }
    graph_->sweep();
  }

  [[nodiscard]] const DataFlow& flow() const { return flow_; }

private:
  [[nodiscard]] WorkStep* heirOf(WorkStep* step) const {
    while (step != nullptr && step->isGone()) {
      step = heirs_.at(step);
    }
    return step;
  }

  [[nodiscard]] bool canWait(const WorkStep& maker, const WorkStep& until) const {
    return std::ranges::all_of(maker.writes, [&](DataId id) {
      return std::ranges::none_of(flow_.readers(id), [&](WorkStep* reader) {
        return heirOf(reader) != &maker && heirOf(reader) < &until;
      });
    });
  }

  [[nodiscard]] bool isNeededAfter(DataId id, const WorkStep& step) const {
    const std::span readers = flow_.readers(id);
    return flow_.isOutput(id) || (*graph_)[graph_->rootOf(id)].isCache ||
           (!readers.empty() && readers.back() > &step);
  }

  void absorb(WorkStep& maker, WorkStep& step) {
    const auto isAmong = [&](DataId id, const std::vector<DataId>& ids) {
      return std::ranges::any_of(ids, [&](DataId each) { return flow_.isSame(each, id); });
    };
    for (const DataId id : step.reads) {
      if (!isAmong(id, maker.writes)) {
        maker.reads.push_back(id);
      }
    }
    step.reads = std::move(maker.reads);
    std::ranges::copy_if(maker.writes, std::back_inserter(step.writes),
                         [&](DataId id) { return isNeededAfter(id, step); });
    // The step that does most names the kernel.
    if (isPointwise(step)) {
      std::swap(maker.sources, step.sources);
    }
    step.operations.insert(step.operations.begin(), maker.operations.begin(),
                           maker.operations.end());
    step.productElement = maker.productElement;
    step.role = Role::Other;
    WorkGraph::bequeath(maker, step);
    heirs_[&maker] = &step;
  }

  WorkGraph* graph_;
  DataFlow flow_;
  std::map<const WorkStep*, WorkStep*> heirs_;
};

/// Element-wise work on the whole result of a product is done before that is stored.
void joinEpilogues(WorkGraph& graph, bool biasOnly) {
  KernelGrower grower(graph);
  const DataFlow& flow = grower.flow();
  grower.grow([&](WorkStep& maker, const WorkStep& step, DataId link) {
    if (soleProductOf(maker) == nullptr || !isMapping(step) ||
        graph[step.writes.front()].elements() != graph[graph.rootOf(link)].elements()) {
      return false;
    }
    if (biasOnly) {
      return soleMatmulOf(maker) != nullptr && maker.operations.size() == 1 &&
             flow.activationsOf(step).size() == 1 && applies(step.operations, work::Op::Add);
    }
    return std::ranges::all_of(flow.readers(link), [&](const WorkStep* reader) {
      return reader == &step || isMapping(*reader) || !isMemoryBound(*reader);
    });
  });
}

/// Element-wise work and copies join each other, and at most one reduction or pooling.
void joinChains(WorkGraph& graph) {
  KernelGrower(graph).grow([&](const WorkStep& maker, const WorkStep& step, DataId link) {
    if (!isMemoryBound(maker) || !isMemoryBound(step)) {
      return false;
    }
    if (isPointwise(maker)) { // A pooling would compute its input again for each window.
      return firstOf<work::Pool>(step.operations) == nullptr;
    }
    return isPointwise(step) && graph[step.writes.front()].elements() <= graph[link].elements();
  });
}

/// Kernels write their results side by side, so a concatenation of those has nothing to do.
void joinInPlace(WorkGraph& graph) {
  const DataFlow flow(graph);
  for (WorkStep& step : graph.steps) {
    const auto isMadeForIt = [&](DataId id) {
      return flow.maker(id) != nullptr && flow.soleReader(id) == &step && !graph[id].viewOf;
    };
    if (step.role == Role::Join && !step.operations.empty() &&
        std::ranges::all_of(step.reads, isMadeForIt)) {
      for (const DataId id : step.reads) {
        graph[id].viewOf = step.writes.front();
      }
      graph.remove(step, "its operands are written in place");
    }
  }
  graph.sweep();
}

/// With scales that are known beforehand, the maker of a narrow product's operand rounds it. Other
/// readers, such as a residual addition, then take the narrow values too.
void writeOperandsNarrow(WorkGraph& graph) {
  const DataFlow flow(graph);
  for (const WorkStep& step : graph.steps) {
    if (!step.productElement || step.reads.empty() ||
        firstOf<work::Product>(step.operations) == nullptr) {
      continue;
    }
    const DataId operand = graph.rootOf(step.reads.front());
    if (flow.maker(operand) != nullptr && !flow.isOutput(operand) &&
        bitsOf(*step.productElement) < bitsOf(graph[operand].element)) {
      graph[operand].element = *step.productElement;
    }
  }
}

} // namespace

void fuse(WorkGraph& graph, const Fusions& fusions) {
  dissolveStridedReads(graph);
  if (fusions.siblings) {
    mergeSiblings(graph);
  }
  if (fusions.bias || fusions.epilogues) {
    joinEpilogues(graph, !fusions.epilogues);
  }
  if (fusions.chains) {
    joinChains(graph);
  }
  if (fusions.concatenations) {
    joinInPlace(graph);
  }
  if (fusions.quantisation) {
    writeOperandsNarrow(graph);
  }
}

} // namespace vcost::model::passes
