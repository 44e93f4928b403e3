#pragma once

#include "core/instance.hpp"
#include "core/registration.hpp"

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace vcost {

/// The registrations of one family, oldest first. An estimator file makes one for each vertex, so
/// they are indexed by their arguments.
class FamilyParts {
public:
  using Part = std::shared_ptr<const Registration>;

  explicit FamilyParts(Part first) : parts_{std::move(first)} {}

  /// Throws if the part clashes with an earlier one, or overrides nothing.
  void add(Part part);

  [[nodiscard]] const std::vector<Part>& all() const { return parts_; }
  [[nodiscard]] const Registration& first() const { return *parts_.front(); }
  [[nodiscard]] const std::string& name() const { return first().family().name; }

  /// The newest estimator for `typed`, linked to those it replaces; null if there is none.
  [[nodiscard]] std::shared_ptr<const detail::Instance> instantiate(const Arguments& typed) const;
  /// The arguments of its vertices, in the order of their declaration.
  [[nodiscard]] Combinations listed() const;
  [[noreturn]] void rejectArguments(const Arguments& typed) const;

private:
  [[nodiscard]] std::shared_ptr<const detail::Instance> lookUp(const Arguments& typed) const;
  /// The first part, from the position `from` on, that may have these arguments.
  [[nodiscard]] std::size_t nextFor(const Arguments& arguments, std::size_t from) const;
  void checkNoClash(const Registration& added) const;

  std::vector<Part> parts_;
  /// Indices of all parts but the first, whose combinations need not be listed until it is used.
  std::set<std::pair<std::string, std::size_t>> byFingerprint_;
  std::set<std::size_t> byPredicate_;
};

} // namespace vcost
