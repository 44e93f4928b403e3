#pragma once

#include "vcost/count.hpp"

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace vcost {

namespace detail {

[[noreturn, gnu::cold]] void throwPastEnd(std::uint64_t index, std::size_t size);

/// A read-only, bounds-checked view of `Stored` values that presents each as an `Element`.
template <typename Element, typename Stored> class View {
public:
  class Iterator {
  public:
    using value_type = Element;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(const Stored* at) : at_(at) {}
    Element operator*() const { return Element(*at_); }
    Iterator& operator++() {
      ++at_;
      return *this;
    }
    Iterator operator++(int) { return Iterator(at_++); }
    friend bool operator==(Iterator, Iterator) = default;

  private:
    const Stored* at_ = nullptr;
  };

  View() = default;
  View(std::span<const Stored> stored) : stored_(stored) {}
  View(const std::vector<Stored>& stored) : stored_(stored) {}

  [[nodiscard]] std::size_t size() const noexcept { return stored_.size(); }
  [[nodiscard]] bool empty() const noexcept { return stored_.empty(); }
  [[nodiscard]] Iterator begin() const noexcept { return Iterator(stored_.data()); }
  [[nodiscard]] Iterator end() const noexcept { return Iterator(stored_.data() + size()); }
  [[nodiscard]] std::span<const Stored> stored() const noexcept { return stored_; }

  Element operator[](Count index) const {
    if (index >= size()) {
      throwPastEnd(index.value(), size());
    }
    return Element(stored_[index.value()]);
  }

private:
  std::span<const Stored> stored_;
};

} // namespace detail

/// A vector's values, or the row sizes of a 2-D edge. It refers to the caller's memory.
struct List : detail::View<Count, std::uint64_t> {
  using View::View;
};

/// A list of lists, such as a 2-D worklist. It refers to the caller's memory.
struct Rows : detail::View<List, std::vector<std::uint64_t>> {
  using View::View;
};

[[nodiscard]] inline Count sum(List list) {
  Count total;
  for (const Count element : list) {
    total += element;
  }
  return total;
}

} // namespace vcost
