#pragma once

#include "vcost/detail/frame.hpp"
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
  };

  Frame frame;
  Estimator estimator;
  Target target;
  std::size_t arity = 0;
  std::array<Parameter, kMaxFields> parameters{};
};

} // namespace detail

/// An estimator with its vertex, target and field names resolved, for an inner loop. A call does
/// no parsing, hashing, locking or allocation. It owns what it needs, so it may outlive its
/// registry, and later overrides do not change it. It is cheap to copy and safe to share.
class BoundEstimator {
public:
  explicit BoundEstimator(std::shared_ptr<const detail::Binding> binding)
      : binding_(std::move(binding)) {}

  /// Takes one value for each field named in `bind`, in that order: a number, a bool, a
  /// std::vector or std::span of std::uint64_t, or a std::vector of such vectors.
  template <typename... Each> Result operator()(const Each&... each) const {
    std::array<ValueView, sizeof...(Each)> values{ValueView(each)...};
    return evaluate(values);
  }

  /// The same, for values that are counted at run time.
  [[nodiscard]] Result apply(std::span<const ValueView> values) const;

  [[nodiscard]] const Target& target() const noexcept { return binding_->target; }

private:
  template <std::size_t Size> Result evaluate(std::array<ValueView, Size>& values) const {
    static_assert(Size <= detail::kMaxFields);
    const detail::Binding& binding = *binding_;
    bool plainlyValid = Size == binding.arity;
    for (std::size_t i = 0; i != Size; ++i) {
      plainlyValid &= binding.parameters[i].check.passes(values[i]);
      values[i].setLayouts(binding.parameters[i].layouts);
    }
    if (!plainlyValid) [[unlikely]] {
      checkInFull(values);
    }
    return binding.estimator(Vertex(binding.frame, values.data(), nullptr), binding.target);
  }

  void checkInFull(std::span<const ValueView> values) const;

  std::shared_ptr<const detail::Binding> binding_;
};

} // namespace vcost
