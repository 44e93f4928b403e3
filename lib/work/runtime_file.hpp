#pragma once

#include "io/json.hpp"
#include "vcost/runtime.hpp"

namespace vcost::model {

/// From what a runtime's file holds.
[[nodiscard]] Runtime readRuntime(io::Json document, std::string name);

/// Whether its name and its efficiencies are those of a built-in one.
[[nodiscard]] bool isBuiltin(const Runtime& runtime);

} // namespace vcost::model
