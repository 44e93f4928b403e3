#pragma once

#include "machines/machine.hpp"

#include <deque>
#include <memory>
#include <string>
#include <utility>

namespace vcost::commands {

/// The machines of the latest few targets, so that the plans of one network serve the next. It
/// refers to the registry for as long as it lives.
class MachinePool {
public:
  explicit MachinePool(const Registry& registry) : registry_(&registry) {}

  [[nodiscard]] const Registry& registry() const { return *registry_; }
  /// Valid until the next call.
  [[nodiscard]] model::Machine& machineFor(const Target& target);

private:
  const Registry* registry_;
  /// Each under all the keys of its target, oldest first.
  std::deque<std::pair<std::string, std::unique_ptr<model::Machine>>> machines_;
};

} // namespace vcost::commands
