#pragma once

// What a target holds under `tuned.`: the values of each TunableSet, and the record of its timings.

#include "vcost/coverage.hpp"
#include "vcost/target.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vcost::detail {

inline constexpr std::string_view kTunedGroup = "tuned.";

struct HeldSet {
  std::string name;
  /// Each has only the last word of its key.
  Settings numbers{};
  std::optional<Coverage> coverage{};
  std::vector<std::string> timedVertices{};
  bool isOfOtherMachine = false;
  bool isOfOtherLink = false;
};

/// It is a view of a Target. Throws BadTarget if a key or a record is malformed.
struct HeldSets {
  explicit HeldSets(const Target& target);

  std::vector<HeldSet> sets;
};

/// Whether a record's key ends in this word, which no number can then be called.
[[nodiscard]] bool isWordOfRecord(std::string_view word);

/// What the record of a set such as "tuned.matmul" holds beside its Coverage: the vertices that
/// were timed, and the keys of the machine that no Coverage knows.
[[nodiscard]] Settings recordOfTuned(const Target& target, std::string_view set,
                                     const std::vector<std::string>& vertices);

} // namespace vcost::detail
