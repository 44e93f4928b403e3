#pragma once

#include "core/instance.hpp"
#include "vcost/bound_estimator.hpp"

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace vcost {

/// All that a bound estimator holds, with the checks that its inline call leaves out.
class FullBinding : public detail::Binding {
public:
  FullBinding(std::shared_ptr<const detail::Instance> bound, const Target& boundTarget,
              std::vector<std::string> names, Fields fixed);

  /// Throws BadField unless there is a value for each varying field.
  void checkArity(std::size_t values) const {
    if (values != arity) {
      rejectArity(values);
    }
  }
  /// Throws BadField unless the varying fields of `query` are valid.
  void check(const detail::Query& query) const;
  /// A quick test of `count` candidates. If it fails, each needs `check`.
  [[nodiscard]] bool arePlainlyValid(std::span<const BoundEstimator::Column> columns,
                                     std::size_t first, std::size_t count) const;

private:
  /// A field that must equal another, where either of them varies.
  struct Mirror {
    const FieldSpec* spec;
    std::size_t bucket;
    std::size_t originalBucket;
  };

  [[noreturn, gnu::cold]] void rejectArity(std::size_t values) const;
  void placeUndeclared();
  void placeDeclared(const Schema& schema);
  void placeVarying();
  void placeMirrors(const Schema& schema, FieldSet given);
  /// Its position among the varying fields.
  [[nodiscard]] std::optional<std::size_t> parameterIn(std::size_t bucket) const;

  std::shared_ptr<const detail::Instance> instance_;
  std::vector<std::string> varyingNames_;
  std::vector<const FieldSpec*> varyingSpecs_;
  std::vector<Mirror> mirrors_;
  Fields fixedFields_; ///< They own the lists that the table refers to.
};

} // namespace vcost
