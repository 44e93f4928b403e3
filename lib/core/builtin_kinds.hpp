#pragma once

// The two kinds that the core declares itself, because Target has a struct for each.

#include "vcost/kind.hpp"
#include "vcost/target.hpp"

#include <array>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace vcost {

inline constexpr std::string_view kIpuKind = "ipu";
inline constexpr std::string_view kGpuKind = "gpu";

[[nodiscard]] MachineKind ipuKind();
[[nodiscard]] IpuTarget ipuOf(const Target& target);

[[nodiscard]] MachineKind gpuKind();
[[nodiscard]] GpuTarget gpuOf(const Target& target);
/// NVIDIA's matrix units multiply f32 only as TF32, and XLA lists that rate under f32.
[[nodiscard]] bool takesF32AsTf32(const Target& target);

/// The common key `linkBytesPerSecond`.
[[nodiscard]] TargetKey linkKey();
/// The key `hostBytesPerSecond`, which every kind has.
[[nodiscard]] TargetKey hostLinkKey();

inline constexpr std::nullopt_t kRequired = std::nullopt;

/// A numeric key, and the member of `Machine` that holds it.
template <typename Machine> struct BuiltinKey {
  std::string_view name;
  std::string_view meaning;
  TargetKey::Domain domain;
  double least;
  double most;
  std::optional<double> fallback = kRequired;
  Count Machine::* member = nullptr;
};

template <typename Machine, std::size_t Size>
[[nodiscard]] std::vector<TargetKey>
declarationsOf(const std::array<BuiltinKey<Machine>, Size>& rows) {
  std::vector<TargetKey> keys;
  keys.reserve(Size);
  for (const BuiltinKey<Machine>& row : rows) {
    TargetKey key = TargetKey(row.domain, row.name, row.meaning).between(row.least, row.most);
    keys.push_back(row.fallback ? std::move(key).byDefault(*row.fallback) : std::move(key));
  }
  return keys;
}

template <typename Machine, std::size_t Size>
[[nodiscard]] Machine membersOf(const std::array<BuiltinKey<Machine>, Size>& rows,
                                const Target& target) {
  Machine machine;
  for (const BuiltinKey<Machine>& row : rows) {
    if (row.member != nullptr) {
      machine.*row.member = Count::floor(target.number(row.name).value_or(0));
    }
  }
  return machine;
}

} // namespace vcost
