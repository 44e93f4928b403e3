#pragma once

#include "vcost/registry.hpp"

#include <string>
#include <vector>

namespace vcost::report {

/// Queries that show how to use `vertex`: first one with its required fields, then one for each
/// other way to give them.
[[nodiscard]] std::vector<Fields> exampleQueries(const VertexType& vertex);

/// The command line that runs one of them, quoted for a shell.
[[nodiscard]] std::string exampleCommand(const VertexType& vertex, const Fields& fields);

} // namespace vcost::report
