#pragma once

// Estimators include this for the headers below. A graph can be named, but not built.

#include "poplar/PerfEstimateFunc.hpp"
#include "poplar/Target.hpp"
#include "poplar/Type.hpp"
#include "poplar/VertexIntrospector.hpp"
#include "poplar/exceptions.hpp"

namespace poplar {
class Graph; // NOLINT(bugprone-forward-declaration-namespace): never defined
} // namespace poplar
