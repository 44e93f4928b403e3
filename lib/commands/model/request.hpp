#pragma once

// The options of a report, read from text. Each throws BadInput, and says what to type instead.

#include "vcost/model.hpp"

#include <string_view>

namespace vcost::commands {

/// From texts such as "N=4" and "image=1x3x224x224".
[[nodiscard]] model::Bindings parseBindings(const std::vector<std::string>& dims,
                                            const std::vector<std::string>& inputs);

[[nodiscard]] Type parseFloatingType(std::string_view option, std::string_view text);
[[nodiscard]] double parseProportion(std::string_view option, std::string_view text);

} // namespace vcost::commands
