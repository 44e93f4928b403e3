#include "xla/profiles/device_groups.hpp"

#include "io/text.hpp"
#include "xla/profiles/record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

namespace vcost::xla {
namespace {

constexpr std::int64_t kMostDevicesInRow = 1 << 17;
/// A few bytes of a file can name a long list.
constexpr std::size_t kMostIrregularDevices = 1024;
constexpr std::string_view kStridePrefix = "stride ";

Ids firstIds(std::size_t count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

Ids stridedIds(std::int64_t groups, std::int64_t devicesPerGroup, std::int64_t stride) {
  return transposedIota({groups / stride, devicesPerGroup, stride}, {0, 2, 1});
}

/// The stride at which `stridedIds` gives these groups, in some order. It does not sort them, since
/// a short row can name many devices.
std::optional<std::int64_t> strideAmong(const Ids& devices, std::size_t devicesPerGroup) {
  const auto size = static_cast<std::int64_t>(devicesPerGroup);
  std::vector<bool> seen(devices.size());
  for (const std::int64_t id : devices) {
    if (id < 0 || id >= std::ssize(devices) || seen[static_cast<std::size_t>(id)]) {
      return std::nullopt;
    }
    seen[static_cast<std::size_t>(id)] = true;
  }
  const auto [least, most] = std::minmax_element(devices.begin(), devices.begin() + size);
  const std::int64_t stride = size == 1 ? 1 : (*most - *least) / (size - 1);
  const auto leaderOf = [&](std::int64_t id) { return id - id % (stride * size) + id % stride; };
  for (auto group = devices.begin(); group != devices.end(); group += size) {
    const std::int64_t leader = leaderOf(*group);
    if (!std::all_of(group, group + size,
                     [&](std::int64_t id) { return leaderOf(id) == leader; })) {
      return std::nullopt;
    }
  }
  return std::ssize(devices) / size % stride == 0 ? std::optional(stride) : std::nullopt;
}

/// The order of the groups, and that within each, has no bearing on cost.
Ids inCanonicalOrder(const Ids& devices, std::size_t devicesPerGroup) {
  std::vector<Ids> groups;
  for (auto first = devices.begin(); first != devices.end();) {
    const auto last = first + static_cast<std::ptrdiff_t>(devicesPerGroup);
    Ids& group = groups.emplace_back(std::exchange(first, last), last);
    std::sort(group.begin(), group.end());
  }
  std::sort(groups.begin(), groups.end());
  Ids ordered;
  for (const Ids& group : groups) {
    ordered.insert(ordered.end(), group.begin(), group.end());
  }
  return ordered;
}

std::string listedPattern(const Ids& devices, std::size_t devicesPerGroup) {
  if (devices.size() > kMostIrregularDevices) {
    rejectProfile(fmt::format("groups without one stride may hold at most {} devices",
                              kMostIrregularDevices));
  }
  std::string pattern;
  for (std::size_t i = 0; i != devices.size(); ++i) {
    pattern += fmt::format("{}{}", i % devicesPerGroup == 0 ? '/' : ' ', devices[i]);
  }
  return pattern.substr(1);
}

[[noreturn]] void rejectPattern(const DeviceGroups& groups, std::string_view advice) {
  rejectProfile(fmt::format("the pattern {} does not describe {} groups of {}; write {}",
                            io::inQuotes(groups.pattern), groups.groups, groups.devicesPerGroup,
                            advice));
}

std::optional<std::int64_t> parseId(std::string_view text) {
  std::int64_t id = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), id);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(id)
                                                                    : std::nullopt;
}

/// A mesh axis is cut at each factor where one of `axes` starts or ends.
Ids cutsOf(std::int64_t index, std::int64_t extent, const std::vector<MeshAxis>& axes) {
  Ids cuts{1, extent};
  for (const MeshAxis& axis : axes) {
    if (axis.index == index && axis.size) {
      cuts.push_back(axis.before);
      cuts.push_back(static_cast<std::int64_t>(deviceCount({axis.before, *axis.size})));
    }
  }
  std::sort(cuts.begin(), cuts.end());
  if (cuts.back() != extent ||
      std::adjacent_find(cuts.begin(), cuts.end(), [](std::int64_t cut, std::int64_t next) {
        return next % cut != 0;
      }) != cuts.end()) {
    rejectProfile("a sub-axis does not divide its axis of the mesh");
  }
  return cuts;
}

} // namespace

std::size_t deviceCount(const Ids& extents) {
  constexpr std::size_t kMostAxes = 64;
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 1 || extent > kMostDevicesInRow / count || extents.size() > kMostAxes) {
      rejectProfile(fmt::format("the groups must hold from 1 to {} devices, along at most {} axes",
                                kMostDevicesInRow, kMostAxes));
    }
    count *= extent;
  }
  return static_cast<std::size_t>(count);
}

Ids transposedIota(const Ids& extents, const Ids& order) {
  const std::size_t count = deviceCount(extents);
  if (order.empty()) {
    return firstIds(count);
  }
  const Ids axes = firstIds(extents.size());
  if (!std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end())) {
    rejectProfile("the transposition of the devices must name each axis once");
  }
  Ids ids{0};
  for (const std::int64_t axis : order) {
    if (extents[static_cast<std::size_t>(axis)] == 1) {
      continue;
    }
    const std::int64_t stride = std::accumulate(extents.begin() + axis + 1, extents.end(),
                                                std::int64_t{1}, std::multiplies());
    Ids longer;
    for (const std::int64_t id : ids) {
      for (std::int64_t i = 0; i != extents[static_cast<std::size_t>(axis)]; ++i) {
        longer.push_back(id + i * stride);
      }
    }
    ids = std::move(longer);
  }
  return ids;
}

DeviceGroups groupsOf(const Ids& devices, std::size_t devicesPerGroup) {
  DeviceGroups found{devices.size() / devicesPerGroup, devicesPerGroup, {}};
  static_cast<void>(deviceCount({std::ssize(devices)}));
  if (const std::optional<std::int64_t> stride = strideAmong(devices, devicesPerGroup)) {
    found.pattern = stride == 1 ? "" : fmt::format("{}{}", kStridePrefix, *stride);
    return found;
  }
  Ids sorted = devices;
  std::sort(sorted.begin(), sorted.end());
  if (sorted.front() < 0 || std::adjacent_find(sorted.begin(), sorted.end()) != sorted.end()) {
    rejectProfile("the groups must name each device once, by a number from 0");
  }
  found.pattern = listedPattern(inCanonicalOrder(devices, devicesPerGroup), devicesPerGroup);
  return found;
}

DeviceGroups groupsAlong(const Ids& devices, const Ids& extents,
                         const std::vector<MeshAxis>& axes) {
  if (devices.size() != deviceCount(extents)) {
    rejectProfile("the mesh must have one device for each position");
  }
  for (const MeshAxis& axis : axes) {
    if (axis.index < 0 || axis.index >= std::ssize(extents)) {
      rejectProfile(fmt::format("the mesh has no axis {}", axis.index));
    }
  }
  Ids pieces;
  Ids order;
  Ids grouped;
  std::size_t devicesPerGroup = 1;
  for (std::int64_t index = 0; index != std::ssize(extents); ++index) {
    const Ids cuts = cutsOf(index, extents[static_cast<std::size_t>(index)], axes);
    for (std::size_t i = 1; i != cuts.size(); ++i) {
      if (cuts[i] == cuts[i - 1]) {
        continue;
      }
      const bool inGroup = std::any_of(axes.begin(), axes.end(), [&](const MeshAxis& axis) {
        return axis.index == index &&
               (!axis.size || (axis.before < cuts[i] && cuts[i] <= axis.before * *axis.size));
      });
      (inGroup ? grouped : order).push_back(std::ssize(pieces));
      pieces.push_back(cuts[i] / cuts[i - 1]);
      devicesPerGroup *= inGroup ? static_cast<std::size_t>(pieces.back()) : 1;
    }
  }
  order.insert(order.end(), grouped.begin(), grouped.end());
  Ids dealt = transposedIota(pieces, order);
  for (std::int64_t& position : dealt) {
    position = devices[static_cast<std::size_t>(position)];
  }
  return groupsOf(dealt, devicesPerGroup);
}

DeviceGroups permutationOf(IdPairs pairs) {
  std::sort(pairs.begin(), pairs.end());
  bool mutual = true;
  bool twoWay = false;
  for (const auto& [source, target] : pairs) {
    if (source < 0 || target < 0) {
      rejectProfile("the pairs must name devices by numbers from 0");
    }
    const auto onward =
        std::lower_bound(pairs.begin(), pairs.end(), IdPairs::value_type(target, 0));
    twoWay = twoWay || (onward != pairs.end() && onward->first == target);
    mutual = mutual && std::binary_search(pairs.begin(), pairs.end(), std::pair(target, source));
  }
  if (mutual) {
    return {pairs.size(), 2, "mutual"};
  }
  return {pairs.size(), 2, twoWay ? "two-way" : "one-way"};
}

std::optional<std::int64_t> strideOf(const DeviceGroups& groups) {
  const std::string_view pattern = groups.pattern;
  if (pattern.starts_with(kStridePrefix)) {
    return parseId(pattern.substr(kStridePrefix.size()));
  }
  return pattern.empty() ? std::optional(1) : std::nullopt;
}

Ids devicesOf(const DeviceGroups& groups) {
  constexpr std::string_view kAdvice =
      "nothing, a stride as in 'stride 2', or a list as in '0 3/1 2'";
  const auto count = static_cast<std::int64_t>(groups.groups);
  if (const std::optional<std::int64_t> stride = strideOf(groups)) {
    if (*stride < 1 || count % *stride != 0) {
      rejectPattern(groups, kAdvice);
    }
    return stridedIds(count, static_cast<std::int64_t>(groups.devicesPerGroup), *stride);
  }
  const std::vector<std::string_view> lists = io::split(groups.pattern, '/');
  Ids devices;
  for (const std::string_view list : lists) {
    const std::vector<std::string_view> ids = io::split(io::trimmed(list), ' ');
    for (const std::string_view text : ids) {
      const std::optional<std::int64_t> id = parseId(text);
      if (!id || ids.size() != groups.devicesPerGroup) {
        rejectPattern(groups, kAdvice);
      }
      devices.push_back(*id);
    }
  }
  if (lists.size() != groups.groups || devices.empty()) {
    rejectPattern(groups, kAdvice);
  }
  return devices;
}

void checkPermutation(const DeviceGroups& permutation) {
  const auto& [pairs, devicesPerPair, pattern] = permutation;
  static_cast<void>(deviceCount({static_cast<std::int64_t>(pairs)}));
  if (devicesPerPair != 2 ||
      (pattern != "one-way" && pattern != "mutual" && (pattern != "two-way" || pairs == 1))) {
    rejectPattern(permutation, "one-way, mutual or two-way, with a group of 2 for each pair");
  }
}

IdPairs pairsOf(const DeviceGroups& permutation) {
  const auto count = static_cast<std::int64_t>(permutation.groups);
  IdPairs pairs;
  for (const std::int64_t i : transposedIota({count}, {})) {
    if (permutation.pattern == "one-way") {
      pairs.emplace_back(2 * i, 2 * i + 1);
    } else if (permutation.pattern == "mutual") { // An odd one out sends to itself.
      pairs.emplace_back(i, std::min(i % 2 == 0 ? i + 1 : i - 1, count - 1));
    } else { // A ring; that of two devices would be mutual.
      pairs.emplace_back(i, count > 2 ? (i + 1) % count : i + 1);
    }
  }
  return pairs;
}

} // namespace vcost::xla
