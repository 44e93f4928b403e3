#pragma once

#include "core/schema.hpp"
#include "vcost/family.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace vcost {

/// A family as one call added it to a registry. What only a query needs is worked out on first use.
class Registration {
public:
  struct Origin {
    std::shared_ptr<const void> keepAlive;
    std::string module;
  };

  Registration(Family family, Origin origin, bool overrides);

  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] const std::string& module() const { return origin_.module; }
  [[nodiscard]] bool overrides() const { return overrides_; }

  /// The listed template arguments.
  [[nodiscard]] const Combinations& combinations() const;
  /// The canonical form of `typed`, if this family has such a vertex.
  [[nodiscard]] std::optional<Arguments> match(const Arguments& typed) const;
  /// Null if the family declares no fields.
  [[nodiscard]] std::shared_ptr<const Schema> schemaFor(const Arguments& arguments) const;

private:
  Origin origin_; // First, so that a loaded library outlives the functions of `family_`.
  Family family_;
  bool overrides_;
  mutable std::mutex firstUse_;
  mutable std::optional<Combinations> combinations_;
  mutable std::shared_ptr<const Schema> commonSchema_;
};

} // namespace vcost
