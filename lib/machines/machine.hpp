#pragma once

#include "vcost/model.hpp"

#include <memory>

namespace vcost::model::lowering {

/// A node and its work.
struct Lowered {
  Site site;
  Work steps{};
};

/// Prices work on one kind of machine.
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
  virtual void prepare(const std::vector<Lowered>& /*nodes*/) {}
  /// Adds to the layer's phases, flops, temporaries and plan. Throws if the work cannot run here.
  virtual void price(const Lowered& node, Layer& layer,
                     std::vector<std::string>& warnings) const = 0;
  [[nodiscard]] virtual Limits limits(Type type) const = 0;
};

/// A machine refers to these arguments for as long as it lives.
[[nodiscard]] std::unique_ptr<Machine> ipuMachine(const Registry& registry, const Target& target,
                                                  const CostOptions& options);
[[nodiscard]] std::unique_ptr<Machine> gpuMachine(const Registry& registry, const Target& target);

/// Adds a part to a layer's plan, unless it is there already.
inline void mention(Layer& layer, const std::string& part) {
  if (layer.plan.find(part) == std::string::npos) {
    layer.plan += (layer.plan.empty() ? "" : "; ") + part;
  }
}

} // namespace vcost::model::lowering
