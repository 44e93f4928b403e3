#pragma once

#include "machines/machine.hpp"

namespace vcost::model {

/// A machine that runs one kernel after another, each over the whole device.
[[nodiscard]] std::unique_ptr<Machine> kernelMachine(const Registry& registry,
                                                     const Target& target);

} // namespace vcost::model
