#pragma once

#include "io/query.hpp"

#include <string>

namespace vcost::commands {

/// The answer, with warnings too for a figure above the target's peak, and for each key that
/// differs from `original` but does not change the result.
[[nodiscard]] io::Answer checkedAnswer(const Registry& registry, const io::Query& query,
                                       const Target& original, bool strict);

[[nodiscard]] std::string estimateText(const io::Answer& answer, const io::Query& query,
                                       bool explain);
[[nodiscard]] std::string estimateJson(const io::Answer& answer, const io::Query& query,
                                       bool explain);

} // namespace vcost::commands
