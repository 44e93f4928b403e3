// All that decides which operations share a kernel.

#include "passes/matching.hpp"
#include "passes/passes.hpp"
#include "work/tasks.hpp"

#include <algorithm>
#include <ranges>

namespace vcost::model::passes {
namespace {

/// Compilers bound a kernel too, and the bound keeps this pass linear.
constexpr std::size_t kMostTasksInKernel = 64;

/// Whether a tensor has consumers and all of them pass `test`. It looks through views.
template <typename Test> bool allConsumers(const Rewriter& graph, TensorId id, const Test& test) {
  return !graph.isOutput(id) && !graph.consumers(id).empty() &&
         std::ranges::all_of(graph.consumers(id), [&](const Operation* consumer) {
           return isView(*consumer) && !consumer->is("barrier")
                      ? allConsumers(graph, consumer->output(), test)
                      : !consumer->is("barrier") && test(*consumer);
         });
}

/// A kernel reads a part of a tensor, or a repeated one, through strides. So does a product with a
/// transposed one, and attention if the elements of a head stay together.
void readThroughStrides(const Rewriter& graph) {
  for (Operation* operation : graph.operations() | std::views::reverse) {
    const bool transposes = operation->is("transpose");
    const bool selects = operation->is("slice") || operation->is("broadcast");
    if ((!transposes && !selects) || isInKernel(*operation) ||
        graph[operation->output()].constant) {
      continue;
    }
    const auto takesStrides = [&](const Operation& consumer) {
      const Axes order = operation->integers("order");
      return !transposes || consumer.is("matmul") ||
             (consumer.op.starts_with("attention") && order.back() + 1 == std::ssize(order));
    };
    if (allConsumers(graph, operation->output(), takesStrides)) {
      operation->attributes["view"] = 1;
    }
  }
}

/// From the lightest to the heaviest. A fused kernel has the kind of its heaviest member.
enum class KernelKind : std::uint8_t {
  Elementwise, ///< Element-wise passes.
  Pointwise,   ///< Also copies.
  Rows,        ///< Also a reduction or a normalisation.
  Pooling,
  Convolution,
  Matmul,
  Attention,
  Opaque, ///< It is never fused.
};

KernelKind kernelKindOf(const Task& task) {
  using namespace work;
  const Work& steps = task.work;
  if (task.isKernel() || task.operation->is("wait") || isRecurrence(*task.operation)) {
    return KernelKind::Opaque;
  }
  if (isOnly<Map, Cast, Move, Gather, work::Rows, Reduce, Pool>(steps)) {
    if (isPointwise(steps)) {
      return isOnly<Map, Cast>(steps) ? KernelKind::Elementwise : KernelKind::Pointwise;
    }
    return firstOf<Pool>(steps) == nullptr ? KernelKind::Rows : KernelKind::Pooling;
  }
  const auto isProduct = [](const Step& step) { return std::holds_alternative<Product>(step); };
  if (isOnly<Product, Map, Cast, Move>(steps) && std::ranges::count_if(steps, isProduct) == 1) {
    return std::holds_alternative<planner::Matmul>(firstOf<Product>(steps)->operation)
               ? KernelKind::Matmul
               : KernelKind::Convolution;
  }
  return steps.size() == 1 && isOnly<Attention>(steps) ? KernelKind::Attention : KernelKind::Opaque;
}

/// Grows kernels in the order of the graph: a task takes in the producers of its operands. A
/// producer only ever moves later, and never past a consumer, so the order stays topological.
class Fuser {
public:
  explicit Fuser(Rewriter& graph) : graph_(&graph), tasks_(graph) {
    const std::vector<Task>& all = tasks_.all();
    groups_.reserve(all.size());
    for (std::size_t at = 0; at != all.size(); ++at) {
      groups_.push_back({.leader = at, .kind = kernelKindOf(all[at]), .first = at});
      for (const TensorId id : all[at].reads) {
        uses_.emplace_back(tasks_.rootOf(id), at);
      }
    }
    std::ranges::sort(uses_);
  }

  /// Even without a compiler, one source operator is one kernel, and attention writes its KV cache.
  void joinOperators() {
    for (std::size_t at = 1; at < groups_.size(); ++at) {
      const bool isAttention = groups_[at].kind == KernelKind::Attention;
      for (std::size_t before = at; before != 0 && haveOneSource(before - 1, at);) {
        --before;
        const bool isAppend = task(before).operation->is("append");
        const bool joins = isAttention ? isAppend
                                       : isMemoryBound(before) && isMemoryBound(at) && !isAppend &&
                                             !task(at).operation->is("append");
        if (joins && mayMerge(leaderOf(before), at)) {
          merge(leaderOf(before), at);
        }
        if (!isAttention) {
          break;
        }
      }
    }
  }

  /// Element-wise work on the result of a product is done before that is stored.
  void joinEpilogues(bool biasOnly) {
    for (std::size_t at = 0; at != groups_.size(); ++at) {
      groups_[at].isFused |= task(at).work.size() > 1 && takesEpilogue(at, biasOnly);
    }
    grow([&](std::size_t product, std::size_t at, TensorId link) {
      const Count elements = tasks_.elementsOf(link);
      if (!takesEpilogue(product, biasOnly) || groups_[at].kind != KernelKind::Elementwise ||
          resultsOf(at) != elements || elements > tasks_.elementsOf(tasks_.rootOf(link))) {
        return false;
      }
      if (biasOnly) {
        return haveOneSource(product, at) || (groups_[product].size == 1 && addsConstant(at));
      }
      // Otherwise a chain would read the result again.
      return std::ranges::all_of(usesOf(link), [&](const Use& use) {
        const std::size_t consumer = leaderOf(use.second);
        return groups_[consumer].kind == KernelKind::Elementwise || !isMemoryBound(consumer) ||
               elements != tasks_.elementsOf(tasks_.rootOf(link));
      });
    });
  }

  /// Element-wise work and copies join each other, and at most one reduction or pooling.
  void joinChains() {
    grow([&](std::size_t producer, std::size_t at, TensorId link) {
      if (!isMemoryBound(producer) || !isMemoryBound(at)) {
        return false;
      }
      if (groups_[producer].kind <= KernelKind::Pointwise) {
        // A pooling would compute its input again for each window.
        return groups_[at].kind != KernelKind::Pooling;
      }
      return groups_[at].kind <= KernelKind::Pointwise &&
             resultsOf(at) <= tasks_.elementsOf(link) && !needsSecondPass(producer, at);
    });
  }

  /// A matmul widens and scales a narrow operand as it reads that.
  void joinDequantisations() {
    for (std::size_t at = 0; at != groups_.size(); ++at) {
      for (const TensorId link : task(at).reads) {
        const std::size_t producer = leaderOf(tasks_.writerOf(link).value_or(at));
        if (task(at).operation->is("matmul") && groups_[producer].kind <= KernelKind::Pointwise &&
            usesOf(link).size() == 1 && widens(producer, link) &&
            mayMerge(producer, leaderOf(at))) {
          merge(producer, leaderOf(at));
        }
      }
    }
  }

  void makeKernels() {
    std::vector<Operation*> members;
    for (std::size_t at = 0; at != groups_.size(); ++at) {
      if (groups_[at].leader != at || !groups_[at].isFused) {
        continue;
      }
      members.clear();
      forEachMember(at, [&](std::size_t member) { members.push_back(task(member).operation); });
      addViews(members, task(at).operation->position);
      std::ranges::sort(members, {}, &Operation::position);
      graph_->fuse(members);
    }
    graph_->commit();
  }

private:
  /// A tensor that owns its memory, and a task that reads it.
  using Use = std::pair<TensorId, std::size_t>;

  /// A union-find entry for each task. A kernel's leader is its last task, and describes it.
  struct Group {
    std::size_t leader;
    KernelKind kind;
    std::size_t first;                 ///< Of a list of its members.
    std::optional<std::size_t> next{}; ///< In that list.
    std::size_t size = 1;
    bool isFused = false;
  };

  [[nodiscard]] const Task& task(std::size_t at) const { return tasks_.all()[at]; }
  [[nodiscard]] bool isMemoryBound(std::size_t at) const {
    return groups_[leaderOf(at)].kind <= KernelKind::Pooling;
  }
  [[nodiscard]] bool takesEpilogue(std::size_t at, bool biasOnly) const {
    return groups_[at].kind == KernelKind::Matmul ||
           (groups_[at].kind == KernelKind::Convolution && !biasOnly);
  }
  [[nodiscard]] bool haveOneSource(std::size_t a, std::size_t b) const {
    return !task(a).sources.empty() && !task(b).sources.empty() &&
           task(a).sources.front() == task(b).sources.front();
  }
  [[nodiscard]] Count resultsOf(std::size_t at) const {
    return task(at).writes.empty() ? 0 : tasks_.elementsOf(task(at).writes.front());
  }
  [[nodiscard]] bool addsConstant(std::size_t at) const {
    const Operation& add = *task(at).operation;
    return groups_[at].size == 1 && add.is("add") &&
           (*graph_)[add.input(0)].constant != (*graph_)[add.input(1)].constant;
  }

  [[nodiscard]] std::size_t leaderOf(std::size_t at) const {
    while (groups_[at].leader != at) {
      at = groups_[at].leader;
    }
    return at;
  }

  [[nodiscard]] std::span<const Use> usesOf(TensorId id) const {
    return std::ranges::equal_range(uses_, tasks_.rootOf(id), {}, &Use::first);
  }

  template <typename Visit> void forEachMember(std::size_t group, const Visit& visit) const {
    for (std::optional<std::size_t> at = groups_[group].first; at; at = groups_[*at].next) {
      visit(*at);
    }
  }

  /// Work that applies a reduction's result to its elements must wait for all of them, and only a
  /// short row stays on the chip meanwhile.
  [[nodiscard]] bool needsSecondPass(std::size_t producer, std::size_t at) const {
    constexpr Count kLongestRowOnChip = 1U << 17U;
    bool isLong = false;
    forEachMember(producer, [&](std::size_t member) {
      const auto* reduce = firstOf<work::Reduce>(task(member).work);
      isLong = isLong || (reduce != nullptr && reduce->length > kLongestRowOnChip);
    });
    bool broadcasts = false;
    forEachMember(at, [&](std::size_t member) {
      broadcasts = broadcasts || std::ranges::any_of(task(member).reads, [&](TensorId id) {
                     return leaderOf(tasks_.writerOf(id).value_or(at)) == producer &&
                            tasks_.elementsOf(tasks_.rootOf(id)) < resultsOf(at);
                   });
    });
    return isLong && broadcasts;
  }

  [[nodiscard]] bool widens(std::size_t group, TensorId result) const {
    bool does = false;
    forEachMember(group, [&](std::size_t member) {
      does = does || std::ranges::any_of(task(member).reads, [&](TensorId id) {
               const std::optional<std::size_t> writer = tasks_.writerOf(id);
               return bitsOf(tasks_.storedType(id)) <= 8 && tasks_.isNarrowerForm(id, result) &&
                      (!writer || leaderOf(*writer) != group);
             });
    });
    return does;
  }

  /// Whether the producer can move down to `at`, past no consumer of its own and no barrier.
  [[nodiscard]] bool mayMerge(std::size_t producer, std::size_t at) const {
    bool may = producer != at && task(producer).operation->parent == task(at).operation->parent &&
               groups_[producer].size + groups_[at].size <= kMostTasksInKernel;
    forEachMember(producer, [&](std::size_t member) {
      for (const TensorId id : task(member).writes) {
        may = may && std::ranges::all_of(usesOf(id), [&](const Use& use) {
                const std::size_t consumer = leaderOf(use.second);
                return consumer == producer || consumer > at ||
                       (consumer == at && !tasks_.isBarred(id));
              });
      }
    });
    return may;
  }

  /// Calls `joins(producer, consumer, tensor)` for each tensor that links two kernels.
  template <typename Joins> void grow(const Joins& joins) {
    std::vector<TensorId> links;
    for (std::size_t at = 0; at != groups_.size(); ++at) {
      links.clear();
      if (groups_[at].leader == at && isMemoryBound(at)) {
        forEachMember(at, [&](std::size_t member) {
          links.insert(links.end(), task(member).reads.begin(), task(member).reads.end());
        });
      }
      for (const TensorId link : links) {
        const std::size_t producer = leaderOf(tasks_.writerOf(link).value_or(at));
        if (producer < at && joins(producer, at, link) && mayMerge(producer, at)) {
          merge(producer, at);
        }
      }
    }
  }

  void merge(std::size_t producer, std::size_t at) {
    Group& group = groups_[at];
    groups_[producer].leader = at;
    groups_[producer].next = std::exchange(group.first, groups_[producer].first);
    group.kind = std::max(group.kind, groups_[producer].kind);
    group.size += groups_[producer].size;
    group.isFused = true;
  }

  /// Views of a kernel's intermediate results must move into it.
  void addViews(std::vector<Operation*>& members, std::size_t end) const {
    for (std::size_t index = 0; index != members.size(); ++index) {
      for (const std::optional<TensorId> id : members[index]->outputs) {
        for (Operation* consumer : id ? graph_->consumers(*id) : std::span<Operation* const>()) {
          const bool isMovedView =
              consumer->position < end && consumer->parent == members[0]->parent &&
              consumer->outputs.size() == 1 && consumer->outputs.front() &&
              tasks_.rootOf(consumer->output()) != consumer->output() && !consumer->is("append");
          if (isMovedView && std::ranges::count(members, consumer) == 0) {
            members.push_back(consumer);
          }
        }
      }
    }
  }

  Rewriter* graph_;
  Tasks tasks_;
  std::vector<Group> groups_;
  std::vector<Use> uses_;
};

/// Kernels write their results side by side, so a concatenation of those has nothing to do.
void concatenateInPlace(const Rewriter& graph) {
  const Tasks tasks(graph);
  for (const Task& task : tasks.all()) {
    const auto isProducedForIt = [&](std::optional<TensorId> part) {
      const TensorId id = part.value_or(0);
      return tasks.rootOf(id) == id && tasks.writerOf(id) && graph.consumers(id).size() == 1 &&
             !tasks.isKept(id) && !tasks.all()[tasks.writerOf(id).value_or(0)].beginsLoop();
    };
    if (task.operation->is("concat") &&
        std::ranges::all_of(task.operation->inputs, isProducedForIt)) {
      task.operation->attributes["view"] = 1;
    }
  }
}

/// With scales that are known beforehand, the producer of a narrow product's operand rounds it.
/// Other consumers, such as a residual addition, then take the narrow values too.
void writeOperandsNarrow(Rewriter& graph) {
  const Tasks tasks(graph);
  for (const Task& task : tasks.all()) {
    const auto* product = firstOf<work::Product>(task.work);
    if (product == nullptr || !task.main->has("multiplies")) {
      continue;
    }
    const TensorId operand = tasks.rootOf(task.main->input());
    if (tasks.writerOf(operand) && !tasks.isKept(operand) &&
        bitsOf(product->type) < bitsOf(graph[operand].element)) {
      graph.edit(operand).element = product->type;
    }
  }
}

} // namespace

void fuse(Rewriter& graph, const Fusions& fusions) {
  readThroughStrides(graph);
  if (fusions.siblings) {
    mergeSiblings(graph);
  }
  Fuser fuser(graph);
  fuser.joinOperators();
  if (fusions.bias || fusions.epilogues) {
    fuser.joinEpilogues(!fusions.epilogues);
  }
  if (fusions.chains) {
    fuser.joinChains();
  }
  if (fusions.dequantisation) {
    fuser.joinDequantisations();
  }
  fuser.makeKernels();
  if (fusions.concatenations) {
    concatenateInPlace(graph);
  }
  if (fusions.quantisation) {
    writeOperandsNarrow(graph);
  }
}

} // namespace vcost::model::passes
