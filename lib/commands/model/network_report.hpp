#pragma once

#include "vcost/model.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::io {
class JsonWriter;
}

namespace vcost::commands {

/// A network's cost on one target or more.
struct NetworkReport {
  std::string name;
  /// What it is given: each input with its shape, "image 1x3x224x224", or the sizes of a request.
  std::vector<std::string> inputs{};
  /// Only a language model has one.
  std::optional<model::Request> request{};
  std::vector<model::NetworkCost> costs{};
  /// Of the network and of every cost, each once.
  std::vector<std::string> warnings{};
  bool listsLaunches = false;

  /// Gathers their warnings. One that only some targets raise says which.
  void setCosts(std::vector<model::NetworkCost> all);
  void warn(const std::string& warning);
};

/// A report with no costs yet.
[[nodiscard]] NetworkReport reportOn(const model::Network& network);
[[nodiscard]] NetworkReport reportOn(const model::LanguageModel& language,
                                     const model::Request& request, bool trains);

/// Throws Placeholder, naming a node, if any is unmodelled or rests on a placeholder.
void requireEveryNodeModelled(const NetworkReport& report);

[[nodiscard]] std::string networkText(const NetworkReport& report);
/// The graphs that its costs have kept.
[[nodiscard]] std::string graphsText(const NetworkReport& report);
/// The first target's object. With several, its "targets" lists the object of each.
void writeNetwork(io::JsonWriter& json, const NetworkReport& report);
[[nodiscard]] std::string networkJson(const NetworkReport& report);
/// A row for each layer, or launch, on each target.
[[nodiscard]] std::string networkCsv(const NetworkReport& report);
[[nodiscard]] std::string networkHtml(const NetworkReport& report);

} // namespace vcost::commands
