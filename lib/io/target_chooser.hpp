#pragma once

#include "core/machines.hpp"
#include "io/json.hpp"
#include "vcost/registry.hpp"
#include "vcost/target.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace vcost::io {

/// The target of a query that names none: "h100" for a `gpu::` vertex, and otherwise "ipu2".
[[nodiscard]] std::string_view usualTarget(const Registry& registry, std::string_view vertex);

/// Finds the target that a query names, and keeps those that are named again.
class TargetChooser {
public:
  /// `changes` apply to every target, before the keys that a query sets itself.
  explicit TargetChooser(const Target& fallback, Settings changes = {}, Machines machines = {});
  /// The fallback is the usual target of each vertex. It refers to `registry`.
  TargetChooser(const Registry& registry, Settings changes);

  /// Says which vertex the calls that follow are about.
  void turnTo(std::string_view vertex);

  /// False if the fallback is merely the usual target of each vertex.
  [[nodiscard]] bool isFallbackGiven() const { return registry_ == nullptr; }
  /// Throws BadTarget if the changes do not suit the usual target of the vertex.
  [[nodiscard]] const Target& fallback() const;
  /// The fallback without the changes.
  [[nodiscard]] const Target& original() const { return fallbacks_[current_].original; }

  /// `target` is a name, or an object whose "base" defaults to the fallback. The result is
  /// valid until the next call.
  [[nodiscard]] const Target& choose(std::optional<Json> target);

private:
  struct Fallback {
    Target original;
    std::optional<Target> changed{}; ///< Once it has been asked for.
  };

  [[nodiscard]] Target build(Json target);

  mutable std::vector<Fallback> fallbacks_;
  std::size_t current_ = 0;
  const Registry* registry_ = nullptr; ///< Only if the fallback depends on the vertex.
  std::string vertex_;
  Settings changes_;
  Machines machines_;
  std::string spelling_;
  std::unordered_map<std::string, Target> bySpelling_;
  /// Hashes of spellings that have been seen once. To keep a target that never comes again would
  /// only push memory out of the processor's cache.
  std::vector<std::size_t> seen_;
  std::optional<Target> latest_;
};

/// What a user asks for when a file holds a target of its own.
struct TargetOverride {
  /// Takes the place of the file's.
  std::optional<Target> target{};
  Settings changes{};

  /// `stored` is as in a query; without one, it is ipu2.
  [[nodiscard]] Target applyTo(std::optional<Json> stored, const Machines& machines) const;
};

} // namespace vcost::io
