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
                                Explanation* explanation) const;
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
  void checkArguments() const;
};

} // namespace vcost::detail
