#pragma once

#include "work/graph.hpp"
#include "work/runtime.hpp"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace vcost::model {

[[nodiscard]] planner::Phases scaled(const planner::Phases& phases, Count times);

/// What one run of a step costs.
struct StepPrice {
  planner::Phases phases{};
  Count flops = 0;
  Count tempBytes = 0;
  Fidelity fidelity = Fidelity::Detailed;
  /// How it runs, in a line.
  std::string plan{};
  std::vector<std::string> warnings{};
  /// The multiply-accumulates that are done, by the type in which the machine does them.
  std::map<Element, Count> macsByType{};
  /// As in a Layer.
  std::vector<planner::Partition> partitions{};
  graph::Program program{};

  /// Adds a part to the plan, unless it is there already.
  void mention(const std::string& part);

  /// Adds the cost of doing something else `times` over.
  void add(const StepPrice& other, Count times);
};

/// The type in which a machine multiplies, which may stand in for one that it lacks.
struct ProductType {
  Element element;
  /// Empty if there is nothing to say.
  std::string warning{};

  [[nodiscard]] static ProductType standingIn(Element held, Element wanted, const Target& target);

  void chargeTo(StepPrice& price, Count macs) const;
};

/// Turns work into the vertices of one kind of machine, and asks the registry what they cost. It
/// may keep what it learns from one network for the next.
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

  /// Comes before all that follows, for each network.
  virtual void configure(const CostOptions& options) = 0;

  /// Null on a machine that runs no kernels.
  [[nodiscard]] virtual const Runtime* runtime() const = 0;
  /// Whether a step can read values of this narrow type in place of their dequantised ones.
  [[nodiscard]] virtual bool readsQuantised(Element element) const = 0;

  /// Sees all the work before any is priced.
  virtual void prepare(const WorkGraph& /*graph*/) {}

  /// Throws if the work cannot run here.
  [[nodiscard]] virtual StepPrice price(const WorkGraph& graph, const WorkStep& step) = 0;

  /// For products of this type.
  [[nodiscard]] virtual Limits limits(Element element) = 0;

private:
  const Registry* registry_;
  Target target_;
};

/// The machine refers to the registry for as long as it lives.
[[nodiscard]] std::unique_ptr<Machine> machineFor(const Registry& registry, const Target& target);

} // namespace vcost::model
