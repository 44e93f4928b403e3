#pragma once

#include "vcost/kind.hpp"
#include "vcost/target.hpp"
#include "vcost/value.hpp"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vcost {

inline constexpr std::string_view kMatrixRateGroup = "matrixFlopsPerSecond.";
inline constexpr std::string_view kVectorWidthGroup = "vectorWidth.";

/// The keys of the kind "ipu" or "gpu"; for any other, the common ones.
[[nodiscard]] std::vector<TargetKey> targetKeys(std::string_view kind);

[[nodiscard]] inline bool isGroup(const TargetKey& key) { return key.name.ends_with('.'); }

/// The key of a group for one type, such as "vectorWidth.half".
template <typename Spelled> [[nodiscard]] std::string keyFor(std::string_view group, Spelled type) {
  return std::string(group).append(spelling(type));
}

/// The same for the two groups that every target reads, spelled and hashed only once.
[[nodiscard]] FieldKey matrixRateKey(Element type);
[[nodiscard]] FieldKey vectorWidthKey(Type type);

/// A quick test that `canonicalKey` would leave `key` as it is.
[[nodiscard]] bool isCanonical(std::string_view key);
/// Gives a key that names a type one spelling. Throws BadTarget if it names none.
[[nodiscard]] std::string canonicalKey(std::string_view key);

/// The declaration of `key` itself, or else that of its group; null if there is none.
[[nodiscard]] const TargetKey* findKey(std::span<const TargetKey> keys, std::string_view key);

/// Throws BadTarget unless `key` admits the value of `setting`.
void checkSetting(const TargetKey& key, const Setting& setting);

[[nodiscard]] inline bool isNumeric(const Setting& setting) {
  return setting.kind == Setting::Kind::Number || setting.kind == Setting::Kind::Boolean;
}

/// The key as the manual writes it: "tiles", "extra.NAME".
[[nodiscard]] std::string shownName(const TargetKey& key);

[[noreturn]] void rejectKey(std::string_view key, std::string_view problem);

/// The value as JSON spells it, less the quotes around a text.
[[nodiscard]] std::string valueText(const Setting& setting);

} // namespace vcost
