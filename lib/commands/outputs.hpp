#pragma once

#include <string>
#include <vector>

namespace vcost::commands {

/// A file that a command reads or writes.
struct NamedPath {
  /// The flag or keyword that gave it.
  std::string option;
  std::string path;
  /// Of an output: the option of the one input that it may take the place of.
  std::string replaces{};
};

/// The file of a target or a runtime, and those of its bases; none for a built-in name.
[[nodiscard]] std::vector<std::string> filesBehind(const std::string& nameOrPath);

/// Throws BadInput if an output would overwrite an input or another output, by any name or link.
void checkOutputs(const std::vector<NamedPath>& inputs, const std::vector<NamedPath>& outputs);

} // namespace vcost::commands
