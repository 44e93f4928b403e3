#pragma once

#include "command.hpp"
#include "commands/model/request.hpp"

namespace vcost::cli {

/// What the words of `vcost model` ask for.
[[nodiscard]] commands::ModelRequest modelRequest(const Invocation& invocation,
                                                  const Registry& registry);

/// Those that `model` shares with `search`.
[[nodiscard]] Options deploymentOptions();

} // namespace vcost::cli
