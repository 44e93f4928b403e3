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
/// A cost for each of `interleaves`, in the place of that of the options. They share one graph.
[[nodiscard]] std::vector<NetworkCost> costTraining(const LanguageModel& model,
                                                    const Request& request, Machine& machine,
                                                    const CostOptions& options,
                                                    std::span<const std::uint64_t> interleaves);

} // namespace vcost::model
