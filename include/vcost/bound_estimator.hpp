#pragma once

#include "vcost/detail/query.hpp"
#include "vcost/estimator.hpp"
#include "vcost/target.hpp"
#include "vcost/value.hpp"

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>

namespace vcost {

namespace detail {

class ColumnCall;

/// The part of a binding that the inline call reads.
struct Binding {
  struct Parameter {
    QuickCheck check;
    Layouts layouts;
    std::uint32_t bucket = 0;
  };

  static constexpr std::size_t kNoQuickArity = ~std::size_t{0};

  Frame frame;
  Estimator estimator;
  Target target;
  FieldTable table{};
  BucketSet varying = 0;
  std::size_t arity = 0;
  /// The arity, unless some values must agree with each other, which no quick check covers.
  std::size_t quickArity = 0;
  std::array<Parameter, kMaxFields> parameters{};
};

} // namespace detail

/// What holds for the feasible candidates of a column call.
struct ColumnResult {
  RunsOn runsOn = RunsOn::Tile;        ///< The unit of them all.
  Fidelity fidelity = Fidelity::Rough; ///< The worst.
  /// The position of the first of the most doubtful candidates, if any is doubtful.
  std::optional<std::size_t> doubtful{};
  std::size_t infeasible = 0; ///< How many others there are. Their cycles are `kInfeasible`.

  friend bool operator==(const ColumnResult&, const ColumnResult&) = default;
};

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
    bool plainlyValid = sizeof...(Each) == binding.quickArity;
    // NOLINTEND(misc-const-correctness)
    ((plainlyValid &= give(*parameter++, ValueView(each), query)), ...);
    if (!plainlyValid) [[unlikely]] {
      checkInFull(query, sizeof...(Each));
    }
    return binding.estimator.run(query, binding.target);
  }

  /// The same, for values that are counted at run time.
  [[nodiscard]] Result apply(std::span<const ValueView> values) const;

  /// The numbers that one field takes, one for each candidate.
  using Column = std::span<const std::uint64_t>;

  // NOLINTBEGIN(modernize-use-nodiscard): a caller may want only the cycles
  /// Estimates many candidates, for little more than the time of the formula. It takes a column for
  /// each field named in `bind`, as long as `cycles`, and fills `cycles`. A candidate that does not
  /// fit gets `kInfeasible`. Any other error ends the call, and names the candidate at fault.
  ColumnResult column(std::span<const Column> values, std::span<std::uint64_t> cycles) const;
  ColumnResult column(std::initializer_list<Column> values, std::span<std::uint64_t> cycles) const {
    return column(std::span(values), cycles);
  }
  // NOLINTEND(modernize-use-nodiscard)

  [[nodiscard]] const Target& target() const noexcept { return binding_->target; }

private:
  friend class VertexType;
  friend class detail::ColumnCall;

  explicit BoundEstimator(std::shared_ptr<const detail::Binding> binding)
      : binding_(std::move(binding)) {}

  /// Returns whether the value passes the quick check.
  static bool give(const detail::Binding::Parameter& parameter, const ValueView& value,
                   detail::Query& query) {
    query.put(parameter.bucket, value, parameter.layouts);
    return parameter.check.passes(value);
  }

  [[nodiscard]] Result applyIn(const detail::Frame& frame, std::span<const ValueView> values) const;
  void checkInFull(const detail::Query& query, std::size_t values) const;

  std::shared_ptr<const detail::Binding> binding_;
};

} // namespace vcost
