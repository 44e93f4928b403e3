#pragma once

// Checks that the fields of a vertex agree with each other.

#include "vcost/vertex.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace vcost::ipu {

[[noreturn, gnu::cold, gnu::noinline]] inline void
rejectSize(const Vertex& v, FieldKey key, Count expected, std::string_view reason) {
  const ValueView& value = v.value(key);
  v.reject(key.name(),
           fmt::format("{} {}, but it must be {}: {}",
                       value.kind() == ValueView::Kind::Unsigned ? "is" : "has a length of",
                       value.size(), expected.value(), reason));
}

/// Rejects a field that is given, unless it is the number `expected` or a list of that length.
inline void requireSize(const Vertex& v, const FieldKey& key, Count expected,
                        std::string_view reason) {
  if (v.has(key) && v.size(key) != expected) {
    rejectSize(v, key, expected, reason);
  }
}

/// Whether all rows have one size.
[[nodiscard]] inline bool isUniform(List rowSizes) {
  // Each equals the next. As one comparison of memory, this is several times as fast as a loop.
  const std::span<const std::uint64_t> sizes = rowSizes.stored();
  return sizes.empty() || std::equal(sizes.begin() + 1, sizes.end(), sizes.begin());
}

} // namespace vcost::ipu
