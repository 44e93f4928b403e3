#pragma once

#include "io/json.hpp"
#include "vcost/network.hpp"

namespace vcost::model {

/// Whether a document is meant to be a stored graph, and not a config.
[[nodiscard]] bool isStoredGraph(io::Json document);
/// It is verified.
[[nodiscard]] Network readGraph(io::Json document);

[[nodiscard]] Element readElement(io::Json name);
[[nodiscard]] Attributes readAttributes(io::Json object);

} // namespace vcost::model
