#pragma once

#include "vcost/detail/query.hpp"
#include "vcost/value.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace vcost {

namespace detail {
class ColumnCall;
} // namespace detail

/// Consecutive candidates of a column call, which an estimator may answer all at once. Each value
/// has passed its field's checks. An answer must be what the estimator would return for that
/// candidate alone; those that it leaves unanswered are asked for one by one.
class ColumnBlock {
public:
  static constexpr std::size_t kMostCandidates = 1024;
  /// The arrays below may be used up to a multiple of this, past the last candidate.
  static constexpr std::size_t kPadding = 64;

  /// It is as wide as a count, so that vectors of both have as many lanes.
  enum class Outcome : std::uint64_t { // NOLINT(performance-enum-size)
    Unanswered,
    Usual, ///< With the family's fidelity.
    Rough, ///< Doubtful, and `rough` at best.
    Infeasible,
  };

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The values of a field; empty if it is the same for all, as the Vertex gives it.
  [[nodiscard]] std::span<const std::uint64_t> column(const FieldKey& key) const {
    const std::size_t bucket = table_->bucketOf(detail::hashOf(key));
    if ((varying_ & detail::bucketAt(bucket)) == 0) {
      return {};
    }
    return {columns_[bucket] + first_, size_};
  }

  // They are all zero when the block is offered.
  std::array<Outcome, kMostCandidates> outcomes;
  std::array<std::uint64_t, kMostCandidates> cycles;
  std::array<std::uint64_t, kMostCandidates> flops;

private:
  friend class detail::ColumnCall;

  /// Leaves the arrays as they are, which a short column never uses.
  ColumnBlock(const detail::FieldTable& table, detail::BucketSet varying)
      : table_(&table), varying_(varying) {}

  const detail::FieldTable* table_;
  detail::BucketSet varying_;
  std::array<const std::uint64_t*, detail::kBuckets> columns_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

} // namespace vcost
