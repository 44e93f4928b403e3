#pragma once

#include "vcost/model.hpp"

#include <string>
#include <vector>

namespace vcost::commands {

/// A network's cost on one target or more.
struct NetworkReport {
  std::string name;
  /// Each input with its shape: "image 1x3x224x224".
  std::vector<std::string> inputs{};
  std::vector<model::NetworkCost> costs{};
  /// Of the network and of every cost, each once.
  std::vector<std::string> warnings{};
};

[[nodiscard]] NetworkReport reportOn(const model::Network& network, const Registry& registry,
                                     const std::vector<Target>& targets,
                                     const model::CostOptions& options);

/// Throws Placeholder, naming a node, if any is unmodelled or rests on a placeholder.
void requireEveryNodeModelled(const NetworkReport& report);

[[nodiscard]] std::string networkText(const NetworkReport& report);
/// The first target's object. With several, its "targets" lists the object of each.
[[nodiscard]] std::string networkJson(const NetworkReport& report);
/// A row for each layer on each target.
[[nodiscard]] std::string networkCsv(const NetworkReport& report);
/// A page that needs no other file.
[[nodiscard]] std::string networkHtml(const NetworkReport& report);

} // namespace vcost::commands
