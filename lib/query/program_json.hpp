#pragma once

#include "io/json.hpp"
#include "vcost/program.hpp"
#include "vcost/target.hpp"

#include <string>

namespace vcost::query {

/// Reads a program file. `ipu` gives "tiles": "all" its meaning. Failures name the step and the
/// key.
[[nodiscard]] graph::Program readProgram(io::Json document, const IpuTarget& ipu);

/// A program file that names the target it was placed for.
[[nodiscard]] std::string programJson(const graph::Program& program, const Target& target);

} // namespace vcost::query
