#include "core/name_cache.hpp"

namespace vcost {
namespace {

constexpr std::size_t kMostSpellings = 1U << 15;
constexpr std::size_t kFirstTableSize = 64;
constexpr std::size_t kBucketsPerEntry = 4;

} // namespace

void NameCache::insert(std::string_view spelling,
                       const std::shared_ptr<const detail::Instance>& instance) {
  const std::lock_guard lock(writing_);
  if (entries_.size() == kMostSpellings || find(spelling) != nullptr) {
    return;
  }
  entries_.push_back({hashSpelling(spelling), std::pmr::string(spelling, &arena_),
                      static_cast<const detail::Dispatch&>(*instance), instance});
  if (!tables_.empty() && entries_.size() * kBucketsPerEntry <= tables_.back().size()) {
    place(tables_.back(), entries_.back());
    return;
  }
  Table& larger =
      tables_.emplace_back(tables_.empty() ? kFirstTableSize : 2 * tables_.back().size());
  for (const Entry& entry : entries_) {
    place(larger, entry);
  }
  current_.store(&larger, std::memory_order_release);
}

void NameCache::clear() {
  current_ = nullptr;
  tables_.clear();
  entries_.clear();
  arena_.release();
}

void NameCache::place(Table& table, const Entry& entry) {
  const std::size_t mask = table.size() - 1;
  std::size_t at = entry.hash & mask;
  while (table[at].load(std::memory_order_relaxed) != nullptr) {
    at = (at + 1) & mask;
  }
  table[at].store(&entry, std::memory_order_release);
}

} // namespace vcost
