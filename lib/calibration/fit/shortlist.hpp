#pragma once

#include <cstddef>
#include <iterator>
#include <limits>
#include <set>
#include <utility>
#include <vector>

namespace vcost::calibration {

/// The few items with the lowest scores. One whose score is infinite never gets in.
template <typename Item> class Shortlist {
public:
  explicit Shortlist(std::size_t length) : length_(length) {}

  [[nodiscard]] bool admits(double score) const {
    return score < (entries_.size() < length_ ? std::numeric_limits<double>::infinity()
                                              : entries_.rbegin()->first);
  }

  void add(double score, Item item) {
    if (admits(score)) {
      entries_.emplace(score, std::move(item));
    }
    if (entries_.size() > length_) {
      entries_.erase(std::prev(entries_.end()));
    }
  }

  /// The best first.
  [[nodiscard]] std::vector<Item> items() const {
    std::vector<Item> items;
    items.reserve(entries_.size());
    for (const auto& [score, item] : entries_) {
      items.push_back(item);
    }
    return items;
  }

private:
  std::size_t length_;
  std::set<std::pair<double, Item>> entries_;
};

} // namespace vcost::calibration
