#pragma once

// What the inline fast paths need to see. Nothing in vcost::detail is part of the API.

#include "vcost/argument.hpp"
#include "vcost/estimate.hpp"
#include "vcost/value.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <tuple>

namespace vcost {
class ColumnBlock;
} // namespace vcost

namespace vcost::detail {

struct Instance;

inline constexpr std::size_t kMaxFields = 48;

/// A field is kept in the bucket that the hash of its name picks, its home, or else in the next
/// free one. The home of a literal name is a compile-time constant.
inline constexpr std::size_t kBuckets = 64;
/// One bit a bucket.
using BucketSet = std::uint64_t;

[[nodiscard]] constexpr std::size_t homeOf(std::uint64_t hash) { return hash % kBuckets; }
[[nodiscard]] constexpr BucketSet bucketAt(std::size_t bucket) { return BucketSet{1} << bucket; }

/// The fields of a vertex, each with the value that stands where a query gives none.
class FieldTable {
public:
  /// Adds the field if it is new, and returns its bucket.
  std::size_t set(std::uint64_t hash, const ValueView& standing);

  /// For an unknown field, an empty bucket.
  [[nodiscard]] std::size_t bucketOf(std::uint64_t hash) const {
    std::size_t bucket = homeOf(hash);
    while (entries_[bucket].hash != hash && entries_[bucket].hash != 0) [[unlikely]] {
      bucket = (bucket + 1) % kBuckets;
    }
    return bucket;
  }
  [[nodiscard]] bool contains(std::uint64_t hash) const {
    return entries_[bucketOf(hash)].hash != 0;
  }
  [[nodiscard]] bool isAtHome(std::uint64_t hash) const {
    return entries_[homeOf(hash)].hash == hash;
  }
  [[nodiscard]] const ValueView& standing(std::size_t bucket) const {
    return entries_[bucket].standing;
  }
  /// The homes of the fields that have a standing value or are kept elsewhere.
  [[nodiscard]] BucketSet notable() const { return notable_; }

private:
  struct Entry {
    std::uint64_t hash = 0;
    ValueView standing;
  };

  BucketSet notable_ = 0;
  std::array<Entry, kBuckets> entries_{};
};

inline constexpr std::size_t kNumberedArguments = 8;

/// Everything about a vertex that is known before its fields are.
struct Frame {
  RunsOn runsOn = RunsOn::Tile;
  Fidelity fidelity = Fidelity::Rough;
  bool doubtful = false;
  /// Whether nothing has said what runs it, so that off an IPU the device does.
  bool takesAnyUnit = false;
  Occupies occupies = Occupies::WhatItRunsOn;
  /// The leading arguments as numbers, which spares a query the cache lines of their text.
  std::array<std::int64_t, kNumberedArguments> numbers{};
  const Argument* arguments = nullptr;
  const Instance* instance = nullptr;
  /// Where a column call learns of an infeasible candidate. In any other call, that is an error.
  bool* metInfeasible = nullptr;
  ColumnBlock* block = nullptr; ///< What a column call offers with this query.

  /// The mark of an infeasible candidate. This frame describes it, so a column's loop goes on.
  [[nodiscard]] Result infeasible() const {
    return {kInfeasible, 0, runsOn, fidelity, doubtful, occupies};
  }

  /// Whether the estimator left the unit, the fidelity and the doubt as they are here.
  [[nodiscard]] bool describes(const Result& result) const {
    // Not with &&: GCC joins such tests into one wide load, and then cannot see that they hold.
    return std::tuple(result.runsOn, result.fidelity, result.doubtful) ==
           std::tuple(runsOn, fidelity, doubtful);
  }
};

/// One call of an estimator. It lives on the caller's stack.
class Query {
public:
  /// Each bucket in `promised` must be `put` before it is read.
  Query(const Frame& vertexFrame, const FieldTable& table, Explanation* reasons,
        BucketSet promised = 0)
      : frame(&vertexFrame), explanation(reasons), table_(&table), given_(promised),
        present_(promised | table.notable()) {}
  /// The fields of `other`, for another estimator.
  Query(const Frame& vertexFrame, const Query& other);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() = default;

  /// Member by member: a wide copy of what was just stored in parts stalls the processor.
  ValueView* put(std::size_t bucket, const ValueView& value, Layouts layouts) {
    return std::construct_at(&values_.inBucket[bucket], value, layouts);
  }
  void give(std::size_t bucket, const ValueView& value) {
    given_ |= bucketAt(bucket);
    present_ |= bucketAt(bucket);
    put(bucket, value, value.layouts());
  }
  /// Fills every other bucket with its standing value, for a query that is to be read many times.
  void complete();
  /// Tells the compiler of that, and that no explanation is wanted, so that it leaves out the
  /// tests.
  void assumeComplete() const {
    if (given_ != ~BucketSet{0}) {
      __builtin_unreachable();
    }
    if (explanation != nullptr) {
      __builtin_unreachable();
    }
    if (parts != nullptr) {
      __builtin_unreachable();
    }
  }
  [[nodiscard]] bool isGiven(std::size_t bucket) const { return (given_ >> bucket & 1) != 0; }

  [[nodiscard]] const ValueView& valueIn(std::size_t bucket) const {
    if (isGiven(bucket)) [[likely]] {
      return values_.inBucket[bucket];
    }
    return table_->standing(bucket);
  }
  [[nodiscard]] const ValueView& value(std::uint64_t hash) const {
    if (table_->isAtHome(hash)) [[likely]] {
      return valueIn(homeOf(hash)); // At an address that the compiler knows.
    }
    return valueIn(table_->bucketOf(hash));
  }
  /// Rules out most absent fields by one bit.
  [[nodiscard]] bool mayHave(std::uint64_t hash) const {
    return (present_ >> homeOf(hash) & 1) != 0;
  }

  const Frame* frame;
  Explanation* explanation;
  Parts* parts = nullptr;

private:
  /// Left uninitialised: clearing it would cost more than a typical formula.
  union Values {
    Values() {} // NOLINT(modernize-use-equals-default): that would be deleted
    std::array<ValueView, kBuckets> inBucket;
  };

  const FieldTable* table_;
  BucketSet given_ = 0;
  BucketSet present_ = 0; ///< The homes of all fields that may have a value.
  Values values_;
};

/// A test that most valid values pass in two comparisons. One that fails it gets the full check.
class QuickCheck {
public:
  /// Passes nothing.
  QuickCheck() = default;
  QuickCheck(ValueView::Kind kind, std::uint64_t least, std::uint64_t most) {
    if (least <= most) {
      least_ = least;
      range_ = most - least;
      kinds_ = bitOf(kind);
    }
  }
  /// The same test, which a value of another kind may pass too.
  [[nodiscard]] QuickCheck orOfKind(ValueView::Kind kind) const {
    QuickCheck wider = *this;
    wider.kinds_ |= bitOf(kind);
    return wider;
  }

  [[nodiscard]] bool passes(const ValueView& value) const {
    return (kinds_ & bitOf(value.kind())) != 0 && value.size() - least_ <= range_;
  }
  [[nodiscard]] bool passesAll(std::span<const std::uint64_t> numbers) const;

private:
  static unsigned bitOf(ValueView::Kind kind) { return 1U << static_cast<unsigned>(kind); }

  std::uint64_t least_ = 0;
  std::uint64_t range_ = 0;
  unsigned kinds_ = 0;
};

} // namespace vcost::detail
