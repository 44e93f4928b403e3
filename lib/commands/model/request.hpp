#pragma once

#include "commands/grid/grid.hpp"
#include "commands/model/subject.hpp"

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands {

/// What `vcost model` and Python's `model` ask for.
struct ModelRequest {
  static constexpr std::size_t kMostPoints = 10'000;
  /// The names of `counts`, in the order in which a plot prefers to run along them.
  static constexpr std::array<std::string_view, 10> kCounts{
      "batch",   "concurrency", "prompt",   "generate",      "microBatch",
      "devices", "stages",      "replicas", "expertDevices", "interleave"};

  /// One, or two to compare.
  std::vector<Subject> subjects;
  std::vector<Target> targets{};
  /// Target keys, symbolic dimensions and counts. Several values of any make a sweep.
  Axes settings{};
  Axes dims{};
  Axes counts{};
  /// What is bound besides `dims`.
  model::Bindings bindings{};
  model::CostOptions options{};
  std::optional<Element> weightType{};
  std::optional<Element> cacheType{};
  bool trains = false;
  bool sequenceParallel = false;
  std::optional<model::Training::Shard> shard{};
  std::optional<model::Training::Recompute> recompute{};
  std::optional<model::Training::Optimizer> optimizer{};
  /// As the subjects were read.
  model::FamilyChoice family{};
  bool strict = false;
  /// Whether a report lists the launches, which `options` must then keep.
  bool writesXlaProfile = false;
  bool listsLaunches = false;
  /// Asks for a sweep even of one point.
  bool sweeps = false;
  /// Whether the plot of a sweep is wanted, and the figure to show in place of the usual one.
  bool plots = false;
  std::string metric{};
  /// Called on the caller's thread as the points of a sweep are costed.
  Progress progress{};

  /// Its axes are `dims`, then `counts`.
  [[nodiscard]] Grid grid() const;
  [[nodiscard]] bool isSweep() const;
  /// Whether all its subjects are language models.
  [[nodiscard]] bool generates() const;
  /// Null unless it is given.
  [[nodiscard]] const Axis* count(std::string_view name) const;
  /// What the library is asked, with one value for each of `counts`.
  [[nodiscard]] std::pair<model::Request, model::CostOptions>
  at(std::span<const io::Json> values) const;
};

/// In the order of their enumerations.
inline constexpr std::array<std::string_view, 4> kShards{"none", "optimizer", "gradients",
                                                         "weights"};
inline constexpr std::array<std::string_view, 3> kRecomputes{"none", "attention", "all"};
inline constexpr std::array<std::string_view, 3> kOptimizers{"adam", "sgd", "none"};

/// Reads "shard", "recompute" and "optimizer". `given` has the text of one, if there is any.
void readTrainingChoices(ModelRequest& request,
                         const std::function<std::optional<std::string>(const char*)>& given);

/// Refuses, before any work, an option that suits none of the files, a count out of range and too
/// many points.
void checkRequest(const ModelRequest& request);

/// Throws BadInput: `option` is `text`, but it must be what is `expected`.
[[noreturn]] void rejectOption(std::string_view option, std::string_view text,
                               std::string_view expected);

/// Each throws BadInput, and names `option`, if there is no such type.
[[nodiscard]] Element networkTypeNamed(std::string_view option, std::string_view name);
[[nodiscard]] Element storedTypeNamed(std::string_view option, std::string_view name);
[[nodiscard]] Element floatingTypeNamed(std::string_view option, std::string_view name);
[[nodiscard]] inline bool isProportion(double number) { return number > 0 && number <= 1; }

} // namespace vcost::commands
