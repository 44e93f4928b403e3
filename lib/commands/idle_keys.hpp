#pragma once

// Without a warning, a key that an estimator never reads looks like hardware that buys nothing.

#include "io/query.hpp"

#include <string>
#include <string_view>

namespace vcost::commands {

/// Whether `key`, of the query's target, is a number that differs in `original`, though the time
/// would be the same with that value.
[[nodiscard]] bool isIdleKey(const Setting& key, const io::Answer& answer, const io::Query& query,
                             const Target& original);

[[nodiscard]] std::string idleKeyWarning(std::string_view key, const Target& target);

} // namespace vcost::commands
