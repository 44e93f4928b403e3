#pragma once

// What the search asks of each way to split the devices.

#include "machines/machine.hpp"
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

/// Adds the best load to the layouts, for each way to deal out the experts. Where there is none, it
/// gives those that come nearest.
[[nodiscard]] std::vector<Deployment> searchLoads(const Trial& trial, SearchResult& result);
/// The same for the quickest step of training.
[[nodiscard]] std::vector<Deployment> searchSteps(const Trial& trial, SearchResult& result);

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
