#pragma once

#include "core/registration.hpp"
#include "core/schema.hpp"
#include "vcost/detail/query.hpp"

#include <memory>
#include <span>
#include <string>

namespace vcost {

class VertexType;

/// What runs a vertex on this machine, if its estimator does not say.
[[nodiscard]] inline RunsOn usualUnit(const Target& target) {
  return target.isIpu() ? RunsOn::Tile : RunsOn::Device;
}

} // namespace vcost

namespace vcost::detail {

/// All that an ordinary query reads of an instance. A copy is valid while the instance lives.
struct Dispatch {
  [[nodiscard]] Result estimate(std::span<const Field> fields, const Target& target,
                                Explanation* explanation, Parts* parts = nullptr) const {
    if (schema == nullptr) {
      return estimateUndeclared(fields, target, explanation, parts);
    }
    Query query(frame, schema->table(), explanation);
    query.parts = parts;
    try {
      schema->fill(fields, query);
    } catch (...) {
      rethrowNamed();
    }
    if (explanation != nullptr && !explanation->onlyWarns) [[unlikely]] {
      explainDefaults(fields, *explanation);
    }
    return run(query, target);
  }
  /// The estimator alone, on fields that are taken to be valid.
  [[nodiscard]] Result run(const Query& query, const Target& target) const {
    return estimator.run(query, target);
  }

  const Schema* schema = nullptr; ///< Null if no fields are declared.
  Estimator estimator;
  Frame frame;

private:
  // The registry flattens `estimate`, which in a unity build would inline these too.
  [[nodiscard, gnu::noinline]] Result estimateUndeclared(std::span<const Field> fields,
                                                         const Target& target,
                                                         Explanation* explanation,
                                                         Parts* parts) const;
  [[gnu::noinline]] void explainDefaults(std::span<const Field> fields,
                                         Explanation& explanation) const;
  [[noreturn, gnu::noinline]] void rethrowNamed() const;
};

/// One vertex of a family, ready to be queried.
struct Instance : Dispatch {
  /// `previous` is the vertex that this one overrides, if any.
  Instance(std::shared_ptr<const Registration> source, Arguments canonical,
           std::shared_ptr<const Instance> previous);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() = default;

  [[nodiscard]] static const Instance& of(const VertexType& vertex);

  /// Throws WrongTarget if the estimator's signature already rules the target out.
  void checkTarget(const Target& target) const;

  std::shared_ptr<const Registration> registration;
  Arguments arguments;
  std::shared_ptr<const Instance> replaced;
  std::string name;

private:
  void checkArguments() const;

  std::shared_ptr<const Schema> ownedSchema_;
};

} // namespace vcost::detail
