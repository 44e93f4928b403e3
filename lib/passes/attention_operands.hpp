#pragma once

#include "vcost/work/rewriter.hpp"

namespace vcost::model::passes {

/// Folds into an attention operation the transposes, scales and repeated heads of its operands, and
/// the transpose of its result. Its kernel does all that through strides.
void readInPlace(Rewriter& graph, Operation& attention);

} // namespace vcost::model::passes
