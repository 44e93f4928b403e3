#pragma once

#include "core/instance.hpp"
#include "core/registration.hpp"

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

/// The families of a registry, and the rules by which a name picks an estimator from them.
class Catalogue {
public:
  /// Throws if the registration clashes with an earlier one, or overrides nothing.
  void add(std::shared_ptr<const Registration> registration);

  [[nodiscard]] std::shared_ptr<const detail::Instance> resolve(std::string_view vertex) const;
  [[nodiscard]] bool contains(std::string_view vertex) const;
  [[nodiscard]] std::vector<std::string> families() const;
  [[nodiscard]] std::vector<std::string> vertices(std::string_view family) const;

private:
  /// The registrations of one family name, oldest first.
  using Parts = std::vector<std::shared_ptr<const Registration>>;

  /// The family with exactly this name, or else all that have it as a short name.
  [[nodiscard]] std::vector<const Parts*> candidates(std::string_view family) const;
  [[nodiscard]] const Parts& partsOf(std::string_view family) const;

  std::map<std::string, Parts> byLowercaseName_;
};

} // namespace vcost
