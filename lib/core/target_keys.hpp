#pragma once

#include "vcost/target.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

/// What a target key may hold, and what it means.
struct TargetKey {
  enum class Domain : std::uint8_t { Whole, PowerOfTwo, Real, Boolean, Text };

  /// One that ends in '.' stands for a group of keys, such as "extra.".
  std::string_view name;
  std::string_view meaning;
  Domain domain = Domain::Whole;
  double least = 0;
  double most = 0;
  /// What a description without the key gets; a number without this is required.
  std::optional<double> fallback = std::nullopt;
  Count IpuTarget::* ipuMember = nullptr;
  Count GpuTarget::* gpuMember = nullptr;

  [[nodiscard]] bool isGroup() const { return name.ends_with('.'); }
};

/// The keys of the kind of machine named by `kind`. Throws BadTarget for an unknown kind.
[[nodiscard]] std::vector<TargetKey> targetKeys(std::string_view kind);

[[nodiscard]] std::vector<TargetKey> targetKeys(const Target& target);

/// The key that governs `setting`, which it checks. Throws BadTarget.
const TargetKey& checkSetting(std::span<const TargetKey> keys, const Setting& setting);

[[noreturn]] void rejectKey(std::string_view key, std::string_view problem);

/// The value as JSON spells it, less the quotes around a text.
[[nodiscard]] std::string valueText(const Setting& setting);

} // namespace vcost
