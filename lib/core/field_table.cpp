#include "vcost/detail/query.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace vcost::detail {

static_assert(kMaxFields < kBuckets, "a search ends at an empty bucket");

std::size_t FieldTable::set(std::uint64_t hash, const ValueView& standing) {
  const std::size_t bucket = bucketOf(hash);
  entries_[bucket] = {hash, standing};
  if (bucket != homeOf(hash) || standing.kind() != ValueView::Kind::Absent) {
    notable_ |= bucketAt(homeOf(hash));
  }
  return bucket;
}

Query::Query(const Frame& vertexFrame, const Query& other)
    : Query(vertexFrame, *other.table_, other.explanation) {
  parts = other.parts;
  // The buckets that `complete` filled only repeat the table.
  for (BucketSet rest = other.given_ & other.present_; rest != 0; rest &= rest - 1) {
    const auto bucket = static_cast<std::size_t>(std::countr_zero(rest));
    give(bucket, other.valueIn(bucket));
  }
}

void Query::complete() {
  for (BucketSet rest = ~given_; rest != 0; rest &= rest - 1) {
    const auto bucket = static_cast<std::size_t>(std::countr_zero(rest));
    put(bucket, table_->standing(bucket), table_->standing(bucket).layouts());
  }
  given_ = ~BucketSet{0};
}

bool QuickCheck::passesAll(std::span<const std::uint64_t> numbers) const {
  if ((kinds_ & bitOf(ValueView::Kind::Unsigned)) == 0) {
    return false;
  }
  if (range_ == std::numeric_limits<std::uint64_t>::max()) {
    return true;
  }
  // The bitwise OR of several numbers bounds their maximum, and is cheaper to compute.
  using Pair [[gnu::vector_size(16)]] = std::uint64_t;
  constexpr std::size_t kBlock = 32;
  for (; numbers.size() >= kBlock; numbers = numbers.subspan(kBlock)) {
    Pair bits{};
#pragma GCC unroll 16
    for (std::size_t i = 0; i != kBlock; i += 2) {
      Pair pair;
      std::memcpy(&pair, &numbers[i], sizeof pair);
      bits |= pair - least_;
    }
    if ((bits[0] | bits[1]) > range_) {
      break;
    }
  }
  return std::all_of(numbers.begin(), numbers.end(),
                     [&](std::uint64_t number) { return passes(number); });
}

} // namespace vcost::detail
