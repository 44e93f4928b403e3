#pragma once

#include "vcost/registry.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands {

/// What the examples of device families run on, unless they are named after a kind of machine. The
/// path is relative to the project's root.
inline constexpr std::string_view kExampleGpu = "h100";
inline constexpr std::string_view kExampleProfiles = "examples/profiles/collectives.txtpb";

/// Queries that show how to use `vertex`: first one with its required fields, then one for each
/// other way to give them.
[[nodiscard]] std::vector<Fields> exampleQueries(const VertexType& vertex);

/// The name of a target on which `vertex` runs; empty if the default one will do.
[[nodiscard]] std::string exampleTarget(const Registry& registry, const VertexType& vertex);

/// The command line that runs one of them, quoted for a shell. `target` may be empty.
[[nodiscard]] std::string exampleCommand(const VertexType& vertex, const Fields& fields,
                                         std::string_view target);

} // namespace vcost::commands
