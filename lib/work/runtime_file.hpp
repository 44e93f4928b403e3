#pragma once

#include "io/json.hpp"
#include "vcost/runtime.hpp"

namespace vcost::model {

/// From what a runtime's file holds.
[[nodiscard]] Runtime readRuntime(io::Json document, std::string name);

} // namespace vcost::model
