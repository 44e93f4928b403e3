#pragma once

#include "core/schema.hpp"
#include "vcost/family.hpp"
#include "vcost/registry.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace vcost {

/// A family as one call added it to a registry. What only a query needs is worked out on first use.
class Registration {
public:
  Registration(Family family, std::string module, Generation generation, bool overrides);

  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] const std::string& module() const { return module_; }
  [[nodiscard]] Generation generation() const { return generation_; }
  [[nodiscard]] bool overrides() const { return overrides_; }

  /// The listed template arguments.
  [[nodiscard]] const Combinations& combinations() const;
  /// The canonical form of `typed`, if this family has such a vertex.
  [[nodiscard]] std::optional<Arguments> match(const Arguments& typed) const;
  /// Null if the family declares no fields.
  [[nodiscard]] std::shared_ptr<const Schema> schemaFor(const Arguments& arguments) const;

private:
  std::string module_;
  Family family_;
  Generation generation_;
  bool overrides_;
  mutable std::mutex firstUse_;
  mutable std::optional<Combinations> combinations_;
  /// Vertices with the same fields share a schema, and so its cache lines.
  mutable std::vector<std::shared_ptr<const Schema>> schemas_;
};

} // namespace vcost
