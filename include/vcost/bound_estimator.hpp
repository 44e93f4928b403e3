#pragma once

#include "vcost/detail/query.hpp"
#include "vcost/estimator.hpp"
#include "vcost/target.hpp"
#include "vcost/value.hpp"

#include <array>
#include <memory>
#include <span>

namespace vcost {

namespace detail {

/// The part of a binding that the inline call reads.
struct Binding {
  struct Parameter {
    QuickCheck check;
    Layouts layouts;
    std::uint32_t bucket = 0;
  };

  Frame frame;
  Estimator estimator;
  Target target;
  FieldTable table{};
  BucketSet varying = 0;
  std::size_t arity = 0;
  std::array<Parameter, kMaxFields> parameters{};
};

} // namespace detail

/// An estimator with its vertex, target and field names resolved, for an inner loop. A call does
/// no parsing, hashing, locking or allocation. It owns what it needs, so it may outlive its
/// registry, and later overrides do not change it. It is cheap to copy and safe to share.
class BoundEstimator {
public:
  /// Takes one value for each field named in `bind`, in that order: a number, a bool, a
  /// std::vector or std::span of std::uint64_t, or a std::vector of such vectors.
  template <typename... Each> [[gnu::always_inline]] Result operator()(const Each&... each) const {
    static_assert(sizeof...(Each) <= detail::kMaxFields);
    const detail::Binding& binding = *binding_;
    // NOLINTBEGIN(misc-const-correctness): only where there are no values
    detail::Query query(binding.frame, binding.table, nullptr, binding.varying);
    const detail::Binding::Parameter* parameter = binding.parameters.data();
    bool plainlyValid = sizeof...(Each) == binding.arity;
    // NOLINTEND(misc-const-correctness)
    ((plainlyValid &= give(*parameter++, ValueView(each), query)), ...);
    if (!plainlyValid) [[unlikely]] {
      checkInFull(query, sizeof...(Each));
    }
    return binding.estimator.run(query, binding.target);
  }

  /// The same, for values that are counted at run time.
  [[nodiscard]] Result apply(std::span<const ValueView> values) const;

  [[nodiscard]] const Target& target() const noexcept { return binding_->target; }

private:
  friend class VertexType;

  explicit BoundEstimator(std::shared_ptr<const detail::Binding> binding)
      : binding_(std::move(binding)) {}

  /// Returns whether the value passes the quick check.
  static bool give(const detail::Binding::Parameter& parameter, const ValueView& value,
                   detail::Query& query) {
    query.put(parameter.bucket, value, parameter.layouts);
    return parameter.check.passes(value);
  }

  void checkInFull(const detail::Query& query, std::size_t values) const;

  std::shared_ptr<const detail::Binding> binding_;
};

} // namespace vcost
