#pragma once

// A step of training (docs/training.md).

#include "machines/machine.hpp"

namespace vcost::model {

/// The runtime of a language model, unless another is asked for.
inline constexpr std::string_view kUsualTrainer = "megatron";

/// `options.training` must be set. These say nothing of a step that does not fit.
[[nodiscard]] NetworkCost costTraining(const Network& network, Machine& machine,
                                       const CostOptions& options);
[[nodiscard]] NetworkCost costTraining(const LanguageModel& model, const Request& request,
                                       Machine& machine, const CostOptions& options);

/// Warns that the step does not fit, with the options that would. `costWith` may throw BadInput.
void adviseOnTraining(NetworkCost& cost, const CostOptions& options,
                      const std::function<NetworkCost(const CostOptions&)>& costWith);

} // namespace vcost::model
