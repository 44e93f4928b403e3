#pragma once

#include "vcost/model.hpp"
#include "work/memory.hpp"

#include <algorithm>
#include <iterator>
#include <memory>
#include <string>
#include <vector>

namespace vcost::model {

template <typename Each> void appendTo(std::vector<Each>& all, std::vector<Each>&& more) {
  if (all.empty()) {
    all.swap(more);
  } else {
    std::ranges::move(more, std::back_inserter(all));
  }
}

/// "3 times (plan)", or for once the plan itself.
[[nodiscard]] std::string repeated(std::string plan, Count times);

/// What one run of a task takes.
struct Price {
  /// One after another. The schedule says when, and for which layers.
  std::vector<Launch> launches{};
  Count flops = 0;
  Count tempBytes = 0;
  /// How it runs, in a line.
  std::string plan{};
  std::vector<std::string> warnings{};
  /// The multiply-accumulates that are done, and how long the peaks for their types would take.
  double macs = 0;
  double secondsAtPeak = 0;
  /// As in a Layer.
  std::vector<planner::Partition> partitions{};
  graph::Program program{};
  /// While it is of one kernel: the least that the machine's peaks allow for that.
  Count leastCycles = 0;
  /// As in a NetworkCost.
  Count trafficBytes = 0;
  Count residentBytes = 0;

  [[nodiscard]] Count cycles() const;
  /// Adds a part to the plan, unless it is there already.
  void mention(std::string part);
  /// Marks it as rough, and says why.
  void doubt(std::string warning);
  /// Adds doing something else `times` over.
  void add(Price&& other, Count times = 1);
};

/// The type in which a machine multiplies, which may stand in for one that it lacks.
struct ProductType {
  Element element;
  /// Empty if there is nothing to say.
  std::string warning{};

  [[nodiscard]] static ProductType standingIn(Element held, Element wanted, const Target& target);

  /// `peak` is in flops a second, and zero if unknown.
  void chargeTo(Price& price, Count macs, double peak) const;
};

/// Turns tasks into launches of one kind of machine's vertices, and asks the registry what they
/// cost. It may keep what it learns from one network for the next.
class Machine {
public:
  struct Limits {
    double flopsPerSecond = 0;
    double bytesPerSecond = 0;
    Count memoryBytes = 0;
  };

  Machine(const Registry& registry, Target target)
      : registry_(&registry), target_(std::move(target)) {}
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  [[nodiscard]] const Registry& registry() const { return *registry_; }
  [[nodiscard]] const Target& target() const { return target_; }

  /// Comes before all that follows, for each network. `options` must last as long.
  /// `usualRuntime` is that of what is costed, if it has one.
  virtual void configure(const CostOptions& options, std::string_view usualRuntime) = 0;

  /// Null on a machine that runs no kernels.
  [[nodiscard]] virtual const Runtime* runtime() const = 0;
  /// That, or else one with every default.
  [[nodiscard]] const Runtime& habits() const;
  /// Whether a task can read values of this narrow type in place of their dequantised ones.
  [[nodiscard]] virtual bool readsQuantised(Element element) const = 0;

  /// Whether one vertex runs a whole layer of experts.
  [[nodiscard]] virtual bool fusesExperts() { return false; }

  /// Whether the price of a task depends on no other task.
  [[nodiscard]] virtual bool pricesTasksAlone() const { return false; }
  /// Sees all the tasks before any is priced.
  virtual void prepare(const Tasks& tasks, CacheCopies copies) = 0;

  /// These throw if the work cannot run here.
  [[nodiscard]] virtual Price price(const Tasks& tasks, const Task& task) = 0;
  [[nodiscard]] virtual Price price(const work::Collective& collective) = 0;

  /// For products of this type.
  [[nodiscard]] virtual Limits limits(Element element) = 0;

private:
  const Registry* registry_;
  Target target_;
};

/// With how many of its devices share a link, by the node's "members" or else by its axis.
[[nodiscard]] work::Collective placed(work::Collective collective, const Site& site,
                                      const Target& target);

/// Nothing if the options leave it to the machine.
[[nodiscard]] std::optional<Runtime> chosenRuntime(const CostOptions& options);

/// Whether the target's machine plans its products, which it does on threads of its own.
[[nodiscard]] bool hasPlanner(const Target& target);
/// The machine refers to the registry for as long as it lives.
[[nodiscard]] std::unique_ptr<Machine> machineFor(const Registry& registry, const Target& target);

} // namespace vcost::model
