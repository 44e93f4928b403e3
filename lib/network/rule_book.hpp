#pragma once

#include "work/site/declared.hpp"

namespace vcost::model {

/// The rules of each operator for one request: a chosen lowering, then a module's rules, then the
/// built-in ones.
class RuleBook {
public:
  /// It refers to `chosen` for as long as it lives.
  RuleBook(const Registry& registry, const Lowerings& chosen);

  /// Null if it is unknown.
  [[nodiscard]] const Operator* find(std::string_view op) const;

  /// Whether each of the graph's own kinds has its built-in rules.
  [[nodiscard]] bool leavesKindsAlone() const;

  /// Whoever prices a product, its MACs are those of the built-in operator's own work.
  [[nodiscard]] Count macsAt(const Site& site, const Operator& rules) const;

private:
  Operators own_;
  const Lowerings* chosen_;
};

} // namespace vcost::model
