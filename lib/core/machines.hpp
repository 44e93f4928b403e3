#pragma once

#include "core/declarations.hpp"
#include "vcost/kind.hpp"
#include "vcost/registry.hpp"
#include "vcost/target.hpp"

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

/// A kind with all of its keys, in the order in which a target shows them.
struct KnownKind : MachineKind {
  /// Who declared it; empty if nobody did.
  std::string module{};
};

/// The kinds of machine and the named targets of a registry, which it may outlive. Without a
/// registry, it knows only those of the core.
class Machines {
public:
  Machines() = default;
  Machines(const Registry& registry);

  /// A name that nobody has declared gives a kind with the common keys.
  [[nodiscard]] std::shared_ptr<const KnownKind> kind(std::string_view name) const;
  /// The keys of every kind, each name once.
  [[nodiscard]] std::vector<TargetKey> keys() const;
  /// The targets that modules have added, oldest first.
  [[nodiscard]] const std::vector<Declared<Target>>& targets() const { return targets_; }

  /// A machine described from nothing.
  [[nodiscard]] Target make(const Settings& settings) const;
  /// As `base.with(changes)`, but the changes may name a kind of this registry.
  [[nodiscard]] Target change(const Target& base, const Settings& changes) const;

private:
  std::vector<std::shared_ptr<const KnownKind>> kinds_;
  std::vector<Declared<Target>> targets_;
};

} // namespace vcost
