#pragma once

// What the search asks of each way to split the devices.

#include "network/decoder_passes.hpp"
#include "vcost/error.hpp"
#include "vcost/search.hpp"

namespace vcost::model {

/// One way to split the devices, on one machine.
struct Trial {
  const LanguageModel* model;
  Request request;
  CostOptions options;
  const Search* search;
  Machine* machine;
  std::size_t target;
};

/// What one trial has found. An error leaves what came before it.
struct Findings {
  std::vector<Deployment> layouts;
  /// Those that come nearest, where none will do.
  std::vector<Deployment> misses;
  std::vector<SearchResult::Point> points;
  /// Why the machine cannot run this split.
  std::optional<Error> error;
};

/// Finds the best load for each way to deal out the experts. It looks more closely at one that is
/// near the best of the `earlier` layouts.
void searchLoads(const Trial& trial, DecoderPasses& passes, std::span<const Deployment> earlier,
                 Findings& found);
/// Finds the quickest step of training.
void searchSteps(const Trial& trial, Findings& found);

/// By how many times a server exceeds its limits. A request of one token has no later one.
[[nodiscard]] double excessOf(const GenerationTimes& times, const Request& request,
                              const Search& search);

/// Throws BadInput if some layer is unmodelled, since that would make it look quick.
[[nodiscard]] Deployment deploymentOf(const NetworkCost& cost, const Trial& trial);

/// Those that are at most `most`, or only the one that is `fixed`.
[[nodiscard]] std::vector<std::uint64_t> divisorsOf(std::uint64_t count, std::uint64_t most,
                                                    std::optional<std::uint64_t> fixed = {});

template <typename Choice>
[[nodiscard]] std::vector<Choice> choices(std::optional<Choice> fixed, std::vector<Choice> all) {
  return fixed ? std::vector{*fixed} : std::move(all);
}

} // namespace vcost::model
