#include "vcost/detail/query.hpp"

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
  for (BucketSet rest = other.given_; rest != 0; rest &= rest - 1) {
    const auto bucket = static_cast<std::size_t>(std::countr_zero(rest));
    give(bucket, other.valueIn(bucket));
  }
}

} // namespace vcost::detail
