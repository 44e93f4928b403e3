#pragma once

#include "core/instance.hpp"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

/// Names are long, and std::hash takes them eight dependent bytes at a time. This multiplies the
/// halves of each 16 bytes, independently of the others.
[[nodiscard]] inline std::size_t hashSpelling(std::string_view text) {
  constexpr std::size_t kBlock = 16;
  if (text.size() < kBlock) {
    return std::hash<std::string_view>()(text);
  }
  const auto mixBlock = [&](std::size_t at) {
    std::array<std::uint64_t, 2> halves{};
    std::memcpy(halves.data(), text.data() + at, kBlock);
    const auto product = static_cast<__uint128_t>(halves[0] ^ (0x9e3779b97f4a7c15 + at)) *
                         (halves[1] ^ 0xc2b2ae3d27d4eb4f);
    return static_cast<std::size_t>(product ^ (product >> 64));
  };
  std::size_t hash = mixBlock(text.size() - kBlock);
  for (std::size_t at = 0; at + kBlock < text.size(); at += kBlock) {
    hash += mixBlock(at);
  }
  return hash;
}

/// Remembers what each spelling of a vertex name resolved to. Looking up takes no lock. The size is
/// bounded: spellings beyond the capacity are not remembered.
class NameCache {
public:
  /// Each is allocated next to its text, so that a query has only one cache miss.
  struct Entry {
    std::size_t hash;
    std::pmr::string spelling;
    detail::Dispatch dispatch;
    std::shared_ptr<const detail::Instance> instance;
  };

  /// Null if `spelling` is not remembered.
  [[nodiscard]] const Entry* find(std::string_view spelling) const {
    const Table* table = current_.load(std::memory_order_acquire);
    if (table == nullptr) {
      return nullptr;
    }
    const std::size_t hash = hashSpelling(spelling);
    for (std::size_t at = hash;; ++at) {
      const Entry* entry = (*table)[at & (table->size() - 1)].load(std::memory_order_acquire);
      if (entry == nullptr) {
        return nullptr;
      }
      if (entry->hash == hash && entry->spelling == spelling) {
        return entry;
      }
    }
  }

  void insert(std::string_view spelling, const std::shared_ptr<const detail::Instance>& instance);
  /// Not safe while other threads use the cache.
  void clear();

private:
  using Table = std::vector<std::atomic<const Entry*>>;

  static void place(Table& table, const Entry& entry);

  std::atomic<const Table*> current_ = nullptr;
  std::mutex writing_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::list<Entry> entries_{&arena_};
  std::deque<Table> tables_; // Outgrown tables stay, as a reader may still be in one.
};

} // namespace vcost
