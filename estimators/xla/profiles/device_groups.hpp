#pragma once

// One spelling for each arrangement of devices, whichever of XLA's notations a file uses.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace vcost::xla {

/// The members of CollectiveRow of the same names.
struct DeviceGroups {
  std::uint64_t groups = 0;
  std::uint64_t devicesPerGroup = 0;
  /// Empty, "stride 4", or a list such as "0 3/1 2". For a permutation, "one-way" (no device both
  /// sends and receives), "mutual" (devices swap) or "two-way".
  std::string pattern;
};

using Ids = std::vector<std::int64_t>;
using IdPairs = std::vector<std::pair<std::int64_t, std::int64_t>>;

/// An axis of a mesh, or the `size` that follows a factor `before` of it.
struct MeshAxis {
  std::int64_t index = 0;
  std::int64_t before = 1;
  std::optional<std::int64_t> size;
};

/// How many devices an array with these extents holds. Throws BadInput if that is absurd.
[[nodiscard]] std::size_t deviceCount(const Ids& extents);
/// The numbers from 0, shaped to `extents` and read with the axes in `order` (if any is given).
[[nodiscard]] Ids transposedIota(const Ids& extents, const Ids& order);

/// `devices`, cut into groups of equal size.
[[nodiscard]] DeviceGroups groupsOf(const Ids& devices, std::size_t devicesPerGroup);
/// The devices of a mesh that differ only along `axes` form a group.
[[nodiscard]] DeviceGroups groupsAlong(const Ids& devices, const Ids& extents,
                                       const std::vector<MeshAxis>& axes);
[[nodiscard]] DeviceGroups permutationOf(IdPairs pairs);

/// The distance between neighbours in a group, if there is only one.
[[nodiscard]] std::optional<std::int64_t> strideOf(const DeviceGroups& groups);
/// The devices, group after group. Throws BadInput if the pattern does not fit the counts.
[[nodiscard]] Ids devicesOf(const DeviceGroups& groups);
/// Throws BadInput if no permutation has this pattern.
void checkPermutation(const DeviceGroups& permutation);
/// The simplest permutation of a pattern that has one.
[[nodiscard]] IdPairs pairsOf(const DeviceGroups& permutation);

} // namespace vcost::xla
