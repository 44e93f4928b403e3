#pragma once

#include "work/graph.hpp"

#include <memory>
#include <string>
#include <vector>

namespace vcost::model {

/// What one run of a step costs.
struct StepPrice {
  planner::Phases phases{};
  Count flops = 0;
  Count tempBytes = 0;
  Fidelity fidelity = Fidelity::Detailed;
  /// How it runs, in a line.
  std::string plan{};
  std::vector<std::string> warnings{};

  /// Adds a part to the plan, unless it is there already.
  void mention(const std::string& part);

  /// Adds the cost of doing something else `times` over.
  void add(const StepPrice& other, Count times);
};

/// Turns work into the vertices of one kind of machine, and asks the registry what they cost.
class Machine {
public:
  struct Limits {
    double flopsPerSecond = 0;
    double bytesPerSecond = 0;
    Count memoryBytes = 0;
  };

  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// Sees all the work before any is priced.
  virtual void prepare(const WorkGraph& /*graph*/) {}

  /// Throws if the work cannot run here.
  [[nodiscard]] virtual StepPrice price(const WorkGraph& graph, const WorkStep& step) = 0;

  [[nodiscard]] virtual Limits limits(Type type) const = 0;
};

/// The machine refers to these arguments for as long as it lives.
[[nodiscard]] std::unique_ptr<Machine> machineFor(const Registry& registry, const Target& target,
                                                  const CostOptions& options);

} // namespace vcost::model
