#pragma once

#include "core/instance.hpp"

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

/// Remembers what each spelling of a vertex name resolved to. Looking up takes no lock. The size is
/// bounded: spellings beyond the capacity are not remembered.
class NameCache {
public:
  using Found = std::shared_ptr<const detail::Instance>;

  /// Null if `spelling` is not remembered.
  [[nodiscard]] const Found* find(std::string_view spelling) const {
    const Table* table = current_.load(std::memory_order_acquire);
    if (table == nullptr) {
      return nullptr;
    }
    const std::size_t hash = std::hash<std::string_view>()(spelling);
    for (std::size_t at = hash;; ++at) {
      const Entry* entry = (*table)[at & (table->size() - 1)].load(std::memory_order_acquire);
      if (entry == nullptr) {
        return nullptr;
      }
      if (entry->hash == hash && entry->spelling == spelling) {
        return &entry->instance;
      }
    }
  }

  void insert(std::string_view spelling, const Found& instance);
  /// Not safe while other threads use the cache.
  void clear();

private:
  struct Entry {
    std::size_t hash;
    std::string spelling;
    Found instance;
  };
  using Table = std::vector<std::atomic<const Entry*>>;

  static void place(Table& table, const Entry& entry);

  std::atomic<const Table*> current_ = nullptr;
  std::mutex writing_;
  std::deque<Entry> entries_;
  std::deque<Table> tables_; // Outgrown tables stay, as a reader may still be in one.
};

} // namespace vcost
