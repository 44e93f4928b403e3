#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <utility>

namespace vcost::model {

/// The values that were last used, up to some total size.
template <typename Key, typename Value> class Latest {
public:
  explicit Latest(std::size_t capacity) : capacity_(capacity) {}

  /// Null if there is none. It counts as a use.
  [[nodiscard]] Value* find(const Key& key) {
    const auto found = byKey_.find(key);
    if (found == byKey_.end()) {
      return nullptr;
    }
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->value;
  }

  /// It replaces any with that key, and stays even if it is too large by itself.
  Value& add(const Key& key, Value value, std::size_t size) {
    erase(key);
    while (!entries_.empty() && size_ + size > capacity_) {
      erase(entries_.back().key);
    }
    entries_.push_front({key, std::move(value), size});
    byKey_.emplace(key, entries_.begin());
    size_ += size;
    return entries_.front().value;
  }

private:
  struct Entry {
    Key key;
    Value value;
    std::size_t size;
  };

  void erase(const Key& key) {
    if (const auto node = byKey_.extract(key)) {
      size_ -= node.mapped()->size;
      entries_.erase(node.mapped());
    }
  }

  std::size_t capacity_;
  std::size_t size_ = 0;
  std::list<Entry> entries_;
  std::map<Key, typename std::list<Entry>::iterator> byKey_;
};

} // namespace vcost::model
