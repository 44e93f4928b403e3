#pragma once

// The options of `model`, read from text. Each throws BadInput, and says what to type instead.

#include "commands/grid/grid.hpp"
#include "vcost/network.hpp"

#include <string_view>

namespace vcost::cli {

/// From texts such as "N=4" and "N=1:64:x2". If a name is repeated, the last counts. `rest` is the
/// sweep that they join.
[[nodiscard]] commands::Axes parseDims(const std::vector<std::string>& dims,
                                       const commands::Grid& rest);

/// From texts such as "image=1x3x224x224" and "use_cache=true".
[[nodiscard]] model::Bindings parseBindings(const std::vector<std::string>& inputs,
                                            const std::vector<std::string>& values);

[[nodiscard]] double parseProportion(std::string_view option, std::string_view text);

} // namespace vcost::cli
