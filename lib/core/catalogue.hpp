#pragma once

#include "core/family_parts.hpp"
#include "core/instance.hpp"
#include "core/registration.hpp"

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost {

/// The families of a registry, and the rules by which a name picks one of them.
class Catalogue {
public:
  [[nodiscard]] static const Catalogue& of(const Registry& registry);

  /// Throws if the registration clashes with an earlier one, or overrides nothing.
  void add(std::shared_ptr<const Registration> registration);

  [[nodiscard]] std::shared_ptr<const detail::Instance> resolve(std::string_view vertex) const;
  [[nodiscard]] bool contains(std::string_view vertex) const;
  [[nodiscard]] std::vector<std::string> families() const;
  [[nodiscard]] std::vector<std::string> vertices(std::string_view family) const;
  /// Throws UnknownVertex, with the nearest names.
  [[nodiscard]] const FamilyParts& partsOf(std::string_view family) const;

  /// Whether a family has exactly this name.
  [[nodiscard]] bool hasFullName(std::string_view family) const;
  /// Whether `family`, in an estimator file, names a family of this registry and not a new one. The
  /// short names of modules after generation 1 do not count, since an older file may use them.
  [[nodiscard]] bool isTaken(std::string_view family) const;

private:
  /// In lowercase: the name without its namespaces, and then in full.
  using Key = std::pair<std::string, std::string>;

  [[nodiscard]] static Key keyOf(std::string_view family);
  /// The family with exactly this name, or else those of the earliest generation that have it as a
  /// short name.
  [[nodiscard]] std::vector<const FamilyParts*> candidates(std::string_view family) const;

  std::map<Key, FamilyParts> families_;
};

} // namespace vcost
