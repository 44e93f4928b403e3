#pragma once

// The options of `model`, read from text. Each throws BadInput, and says what to type instead.

#include "vcost/network.hpp"

#include <string_view>

namespace vcost::cli {

/// From texts such as "N=4", "image=1x3x224x224" and "use_cache=true".
[[nodiscard]] model::Bindings parseBindings(const std::vector<std::string>& dims,
                                            const std::vector<std::string>& inputs,
                                            const std::vector<std::string>& values);

[[nodiscard]] double parseProportion(std::string_view option, std::string_view text);

} // namespace vcost::cli
