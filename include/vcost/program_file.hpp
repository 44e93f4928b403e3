#pragma once

// The program files of `vcost graph` (docs/planning.md). Link `vcost::graph`.

#include "vcost/program.hpp"
#include "vcost/registry.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace vcost::graph {

/// A program, and the IPU that it is placed on.
struct ProgramFile {
  Program program;
  Target target;

  /// Reads a file, or the text of one. `registry` knows the targets that it may name, and `instead`
  /// takes the place of the one that it holds. An error names the step and the key at fault.
  [[nodiscard]] static ProgramFile fromFile(const std::string& path, const Registry& registry,
                                            const std::optional<Target>& instead = {});
  [[nodiscard]] static ProgramFile fromJson(std::string_view json, const Registry& registry,
                                            const std::optional<Target>& instead = {});

  [[nodiscard]] std::string json() const;
  /// Writes the whole file, or leaves what was there.
  void save(const std::string& path) const;
};

} // namespace vcost::graph
