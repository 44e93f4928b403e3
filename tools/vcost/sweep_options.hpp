#pragma once

// The flags of every command that can sweep.

#include "command.hpp"
#include "commands/grid/report.hpp"

#include <functional>
#include <string>

namespace vcost::cli {

/// `--csv`, `--svg` and `--plot`, whose help names the `metrics`.
[[nodiscard]] Options sweepOptions(const std::string& metrics);

/// Whether there are several points, or a flag asks for what only a sweep gives.
[[nodiscard]] bool isSweep(const Invocation& invocation, const commands::Grid& grid);

/// Checks the flags against the `outline`, does the work, and shows the result as they ask.
/// `--plot` replaces the `y` of `plot`.
[[nodiscard]] Exit presentSweep(const Invocation& invocation, const commands::Sweep& outline,
                                const std::function<commands::Sweep()>& run,
                                commands::Plot plot = {"cycles"});

} // namespace vcost::cli
