#pragma once

// The Spellers of the two interfaces that call the commands.

#include "vcost/message.hpp"

namespace vcost::commands {

/// `--weight-type`, or `--dim N=1 --dim M=1`.
[[nodiscard]] std::string spellAsFlags(std::span<const Hint> hints);
/// `the keyword weight_type`, or `dims={"N": 1, "M": 1}`.
[[nodiscard]] std::string spellAsPython(std::span<const Hint> hints);

/// "weightType" as "weight_type".
[[nodiscard]] std::string keywordOf(std::string_view option);

} // namespace vcost::commands
