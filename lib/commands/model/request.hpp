#pragma once

#include "commands/model/network_report.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace vcost::commands {

/// What `vcost model` and Python's `model` ask for.
struct ModelRequest {
  std::string path;
  model::Bindings bindings{};
  std::vector<Target> targets{};
  model::CostOptions options{};
};

[[nodiscard]] NetworkReport runModel(const Registry& registry, const ModelRequest& request);

/// Throws BadInput, and names `option`, if there is no such type.
[[nodiscard]] Type floatingTypeNamed(std::string_view option, std::string_view name);
[[nodiscard]] inline bool isProportion(double number) { return number > 0 && number <= 1; }

} // namespace vcost::commands
