#pragma once

#include "vcost/work/rewriter.hpp"

namespace vcost::model {

/// Replaces each operation that has a decomposition and no lowering, until none is left. One whose
/// decomposition gives no results stays. An error names the node.
void decomposeAll(Rewriter& graph);

/// The node's lowering or else, one after another, those of the operations that it decomposes into.
[[nodiscard]] Work workOfNode(const Site& site, const Operator& rules);

} // namespace vcost::model
