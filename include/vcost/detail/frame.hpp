#pragma once

// What the inline fast paths need to see. Nothing in vcost::detail is part of the API.

#include "vcost/argument.hpp"
#include "vcost/estimate.hpp"
#include "vcost/value.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

namespace vcost::detail {

struct Instance;

inline constexpr std::size_t kMaxFields = 48;

/// Maps the hash of a field's name to its slot, by open addressing. The first bucket of a literal
/// name is a compile-time constant.
class FieldIndex {
public:
  /// Slots from here up hold values that do not change between queries.
  static constexpr std::uint8_t kFirstFixed = 0x80;
  static constexpr std::uint8_t kMissing = 0xff;

  FieldIndex() { slots_.fill(kMissing); }

  void set(std::uint64_t hash, std::uint8_t slot) {
    const std::size_t at = bucketOf(hash);
    hashes_[at] = hash;
    slots_[at] = slot;
  }

  [[nodiscard]] std::uint8_t find(std::uint64_t hash) const { return slots_[bucketOf(hash)]; }

private:
  static constexpr std::size_t kBuckets = 128;

  [[nodiscard]] std::size_t bucketOf(std::uint64_t hash) const {
    std::size_t at = hash % kBuckets;
    while (hashes_[at] != hash && hashes_[at] != 0) [[unlikely]] {
      at = (at + 1) % kBuckets;
    }
    return at;
  }

  std::array<std::uint64_t, kBuckets> hashes_{};
  std::array<std::uint8_t, kBuckets> slots_{};
};

/// Everything about a query that is known before its values are.
struct Frame {
  const FieldIndex* index = nullptr;
  const ValueView* fixed = nullptr;
  const Argument* arguments = nullptr;
  const Instance* instance = nullptr;
  RunsOn runsOn = RunsOn::Tile;
  Fidelity fidelity = Fidelity::Rough;
};

/// A test that most valid values pass in two comparisons. One that fails it gets the full check.
struct QuickCheck {
  std::uint64_t least = 1;
  std::uint64_t most = 0;
  ValueView::Kind kind = ValueView::Kind::Absent;

  [[nodiscard]] bool passes(const ValueView& value) const {
    return value.kind() == kind && value.size() >= least && value.size() <= most;
  }
};

} // namespace vcost::detail
