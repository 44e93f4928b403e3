#pragma once

// All that a query or an estimator needs. Link `vcost::core`.

#include "vcost/error.hpp"
#include "vcost/registry.hpp"
