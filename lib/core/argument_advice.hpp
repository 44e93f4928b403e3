#pragma once

#include "vcost/argument.hpp"

#include <string>
#include <vector>

namespace vcost {

/// Says what to type instead of `typed`, which none of `valid` matches.
[[nodiscard]] std::string adviseOnArguments(const VertexName& typed,
                                            const std::vector<std::string>& parameters,
                                            const Combinations& valid);

/// The distinct arguments at `position`, without their namespaces.
[[nodiscard]] std::vector<std::string> choicesAt(const Combinations& valid, std::size_t position);

/// The arguments without their namespaces, as "<half,SWISH>".
[[nodiscard]] std::string briefly(const Arguments& arguments);

} // namespace vcost
