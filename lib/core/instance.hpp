#pragma once

#include "core/registration.hpp"
#include "core/schema.hpp"
#include "vcost/detail/frame.hpp"

#include <memory>
#include <string>

namespace vcost::detail {

/// One vertex of a family, ready to be queried.
struct Instance {
  /// `previous` is the vertex that this one overrides, if any.
  Instance(std::shared_ptr<const Registration> source, Arguments canonical,
           std::shared_ptr<const Instance> previous);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() = default;

  [[nodiscard]] Result estimate(const Fields& fields, const Target& target,
                                Explanation* explanation) const {
    if (!schema) {
      return estimateUndeclared(fields, target, explanation);
    }
    Slots slots;
    try {
      schema->fill(fields, slots.values.data());
    } catch (...) {
      rethrowNamed();
    }
    if (explanation != nullptr) [[unlikely]] {
      explainDefaults(fields, *explanation);
    }
    return estimator(Vertex(frame, slots.values.data(), explanation), target);
  }
  /// Throws WrongTarget if the estimator's signature already rules the target out.
  void checkTarget(const Target& target) const;

  std::shared_ptr<const Registration> registration; // First, as it keeps the rest's code loaded.
  std::shared_ptr<const Schema> schema;             ///< Null if no fields are declared.
  Estimator estimator;
  Frame frame;
  Arguments arguments;
  std::shared_ptr<const Instance> replaced;
  std::string name;

private:
  /// Room for a query's values. Clearing all of it would cost as much as a typical formula.
  union Slots {
    Slots() {} // NOLINT(modernize-use-equals-default): that would be deleted
    std::array<ValueView, kMaxFields> values;
  };

  void checkArguments() const;
  [[nodiscard]] Result estimateUndeclared(const Fields& fields, const Target& target,
                                          Explanation* explanation) const;
  void explainDefaults(const Fields& fields, Explanation& explanation) const;
  [[noreturn]] void rethrowNamed() const;
};

} // namespace vcost::detail
