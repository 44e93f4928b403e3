#pragma once

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "vcost/program.hpp"
#include "vcost/target.hpp"

#include <string>

namespace vcost::graph {

/// Reads a program file. `ipu` gives "tiles": "all" its meaning. Failures name the step and the
/// key.
[[nodiscard]] Program readProgram(io::Json document, const IpuTarget& ipu);

/// The object of a program file that names no target.
void writeProgram(io::JsonWriter& json, const Program& program);

/// A program file that names the target it was placed for.
[[nodiscard]] std::string programJson(const Program& program, const Target& target);

} // namespace vcost::graph
