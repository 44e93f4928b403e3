#pragma once

// A network on one device or several: a front end, then the passes, then a machine.

#include "frontends/transformer/architecture.hpp"
#include "machines/machine.hpp"
#include "network/limits.hpp"
#include "vcost/model.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::model {

struct Parallelism {
  /// That split each layer among them.
  std::uint64_t devices = 1;
  /// Of a pipeline, each on `devices` devices of its own.
  std::uint64_t stages = 1;
};

/// What a language model is asked to do.
struct GenerationRequest {
  std::uint64_t batch = 1;
  std::uint64_t prompt = 1024;
  std::uint64_t generate = 128;
  std::optional<Element> weights{};
  std::optional<Element> cache{};
};

struct GenerationTimes {
  double firstTokenSeconds = 0;
  /// The mean of the steps after the first token.
  double secondsPerToken = 0;
  /// All that the batch generates, over the time of the whole request.
  double tokensPerSecond = 0;
};

/// Consecutive layers on devices of their own.
struct Stage {
  std::size_t firstLayer = 0;
  std::size_t layers = 0;
  /// With the sending of its results to the next stage.
  std::uint64_t cycles = 0;
  std::uint64_t sentBytes = 0;
  Memory memory{};
};

struct Costing {
  /// Its time is the latency through all stages, and its memory that of the fullest device.
  NetworkCost cost;
  Parallelism parallelism{};
  /// Empty on an IPU.
  std::string runtime{};
  /// Empty unless there are several.
  std::vector<Stage> stages{};
  std::optional<GenerationTimes> generation{};
  /// If it does not fit, the fewest stages with which it would; zero if there are none.
  std::uint64_t fewestStages = 0;
  /// The one among the warnings that says so.
  std::string misfit{};

  /// Runs of the whole network, or requests, with every stage kept busy.
  [[nodiscard]] double runsPerSecond() const;
};

[[nodiscard]] Costing costNetwork(const Network& network, Machine& machine,
                                  const CostOptions& options, const Parallelism& parallelism);

[[nodiscard]] Costing costGeneration(const transformer::Architecture& model,
                                     const GenerationRequest& request, Machine& machine,
                                     const CostOptions& options, const Parallelism& parallelism);

} // namespace vcost::model
