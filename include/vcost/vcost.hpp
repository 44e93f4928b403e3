#pragma once

// All of vcost::core.

#include "vcost/error.hpp"
#include "vcost/registry.hpp"
