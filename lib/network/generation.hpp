#pragma once

#include "machines/machine.hpp"

namespace vcost::model {

[[nodiscard]] NetworkCost costGeneration(const LanguageModel& model, const Request& request,
                                         Machine& machine, const CostOptions& options);

} // namespace vcost::model
