#pragma once

#include "io/target_chooser.hpp"
#include "vcost/program_file.hpp"

namespace vcost::graph {

[[nodiscard]] ProgramFile readProgramFile(io::Json document, const Registry& registry,
                                          const io::TargetOverride& wanted);
[[nodiscard]] ProgramFile readProgramFile(const std::string& path, const Registry& registry,
                                          const io::TargetOverride& wanted);

} // namespace vcost::graph
