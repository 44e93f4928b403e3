#pragma once

#include "machines/machine.hpp"

#include <string>
#include <vector>

namespace vcost::model {

/// The copies of one run, a launch on the host's stream for each tensor.
struct HostTransfers {
  std::vector<Launch> inputs{};
  std::vector<Launch> outputs{};
  Count bytes = 0;
  std::vector<std::string> warnings{};
};

/// Throws BadTarget unless the target gives the rate of its link to the host.
void requireHostLink(const Machine& machine);

/// Weights and states stay on the device.
[[nodiscard]] HostTransfers hostTransfersOf(const Tasks& tasks, const Machine& machine);

} // namespace vcost::model
