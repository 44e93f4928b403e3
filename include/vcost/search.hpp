#pragma once

// The best way to serve or to train a language model on so many devices (docs/serving.md). Link
// `vcost::network`.

#include "vcost/model.hpp"

#include <span>

namespace vcost::model {

struct Search {
  /// Every layout uses them all.
  std::uint64_t totalDevices = 1;
  /// The most that a server's tokens may take.
  std::optional<double> firstTokenSeconds{};
  std::optional<double> tokenSeconds{};

  /// The search chooses those that are left out, whatever the Request and the CostOptions say.
  std::optional<std::uint64_t> devices{};
  std::optional<std::uint64_t> stages{};
  std::optional<std::uint64_t> replicas{};
  std::optional<std::uint64_t> expertDevices{};
  std::optional<std::uint64_t> concurrency{};
  std::optional<std::uint64_t> microBatch{};
  std::optional<std::uint64_t> interleave{};
  std::optional<bool> sequenceParallel{};
  std::optional<Training::Shard> shard{};
  std::optional<Training::Recompute> recompute{};
};

/// A layout, with what `costOf` gives for it.
struct Deployment {
  std::size_t target = 0; ///< Its place among those that were given.
  Request request{};
  CostOptions options{};
  double seconds = 0;
  /// It has one of these two.
  std::optional<GenerationTimes> generation{};
  std::optional<TrainingTimes> training{};
  Memory memory{};
  Fidelity fidelity = Fidelity::Detailed;
  std::vector<std::string> warnings{};
};

struct SearchResult {
  /// Those that fit and meet the limits, the best first. Each way to split the devices is listed
  /// once, at its best.
  std::vector<Deployment> layouts{};
  /// If there are none: which limit fails, and the layout that comes nearest to it.
  std::string failure{};
  std::optional<Deployment> nearest{};
  /// For each of several targets that has no layout.
  std::vector<std::string> warnings{};

  /// A load that was tried on a server that fits.
  struct Point {
    std::size_t target = 0;
    std::uint64_t devices = 1;
    std::uint64_t stages = 1;
    std::uint64_t expertDevices = 1;
    GenerationTimes times{};
    bool meetsLimits = false;
  };
  std::vector<Point> points{};
};

/// With `options.training`, the quickest step wins. Otherwise it is the server that gives the most
/// tokens a second for each device. Throws BadInput if no layout can use the devices.
[[nodiscard]] SearchResult search(const LanguageModel& model, const Request& request,
                                  const Search& search, const Registry& registry,
                                  std::span<const Target> targets, const CostOptions& options = {});

} // namespace vcost::model
