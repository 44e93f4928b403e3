#pragma once

#include "core/machines.hpp"
#include "io/json.hpp"
#include "vcost/target.hpp"

#include <optional>
#include <string>
#include <unordered_map>

namespace vcost::io {

/// Finds the target that a query names, building each distinct one only once.
class TargetChooser {
public:
  /// `changes` apply to every target, before the keys that a query sets itself.
  explicit TargetChooser(const Target& fallback, Settings changes = {}, Machines machines = {});

  [[nodiscard]] const Target& fallback() const { return fallback_; }
  /// The fallback without the changes.
  [[nodiscard]] const Target& original() const { return original_; }

  /// `target` is a name, or an object whose "base" defaults to the fallback. The result is
  /// valid until the next call.
  [[nodiscard]] const Target& choose(std::optional<Json> target);

private:
  [[nodiscard]] Target build(Json target) const;

  Target original_;
  Target fallback_;
  Settings changes_;
  Machines machines_;
  std::string spelling_;
  std::unordered_map<std::string, Target> bySpelling_;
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
