#pragma once

#include "vcost/work/rewriter.hpp"

namespace vcost::model::passes {

/// Takes into an attention operation what only reorders, scales or repeats the heads of its
/// operands, and what reorders its result. Its kernel does all that through strides.
void readInPlace(Rewriter& graph, Operation& attention);

} // namespace vcost::model::passes
