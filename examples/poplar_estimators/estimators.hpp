#pragma once

#include <poputil/cyclesTables.hpp>

namespace acme {

poputil::internal::PerfEstimatorTable makePerfFunctionTable();

} // namespace acme
