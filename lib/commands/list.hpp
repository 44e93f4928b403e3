#pragma once

#include "vcost/registry.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands {

/// The names that contain `pattern`, in any letter case, with * and ? as wildcards. A family that
/// lists no vertices appears under its own name. Throws UnknownVertex if there are none.
[[nodiscard]] std::vector<std::string> findVertices(const Registry& registry,
                                                    std::string_view pattern, bool familiesOnly);

} // namespace vcost::commands
