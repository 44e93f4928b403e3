#pragma once

// What every sweep shares. A `request` is a vcost._sweep.Request.

#include "commands/grid/grid.hpp"
#include "native.hpp"
#include "signals.hpp"

#include <functional>
#include <string>
#include <string_view>

namespace vcost::python {

/// How many levels of lists one value of an axis has. A range, or one level more, makes a sweep.
using DepthOf = std::function<std::size_t(std::string_view axis)>;

[[nodiscard]] commands::Axis toAxis(const std::string& name, const py::object& given,
                                    std::size_t depth, std::size_t mostPoints);
[[nodiscard]] commands::Grid toGrid(const py::object& request, std::size_t mostPoints,
                                    const DepthOf& depthOf);

/// Checks the plot against `outline`, calls `run` without the GIL, and writes the files. The
/// result has the keys of `sweepJson`.
[[nodiscard]] py::dict sweepAsDict(const py::object& request, const commands::Sweep& outline,
                                   const std::function<commands::Sweep(const Poll&)>& run);

} // namespace vcost::python
