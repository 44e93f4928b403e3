#include "commands/model/network_report.hpp"

#include "commands/model/summary.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <set>

namespace vcost::commands {
namespace {

std::optional<std::string_view> lackOf(const model::Layer& layer) {
  if (layer.status == model::Layer::Status::Unmodelled) {
    return "is unmodelled";
  }
  if (layer.status == model::Layer::Status::Costed && layer.fidelity == Fidelity::Placeholder) {
    return "rests on a placeholder";
  }
  return std::nullopt;
}

} // namespace

NetworkReport reportOn(const model::Network& network, const Registry& registry,
                       const std::vector<Target>& targets, const model::CostOptions& options) {
  if (targets.empty()) {
    throw Error(ErrorCode::BadTarget, "no target is given; name at least one, such as ipu2");
  }
  NetworkReport report{.name = network.name};
  for (const model::TensorId id : network.inputs) {
    if (const model::Tensor& input = network.tensors.at(id); !input.constant) {
      report.inputs.push_back(input.name + ' ' + shapeText(input.shape));
    }
  }
  std::set<std::string> seen;
  const auto note = [&](const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) {
      if (seen.insert(warning).second) {
        report.warnings.push_back(warning);
      }
    }
  };
  note(network.warnings);
  for (const Target& target : targets) {
    report.costs.push_back(model::costOf(network, registry, target, options));
    const model::NetworkCost& cost = report.costs.back();
    note(cost.warnings);
    if (cost.fidelity() == Fidelity::Placeholder) {
      note({fmt::format(
          "the total on {} rests on a placeholder, a constant that stands in for a missing model",
          target.name())});
    }
  }
  return report;
}

void requireEveryNodeModelled(const NetworkReport& report) {
  for (const model::NetworkCost& cost : report.costs) {
    for (const model::Layer& layer : cost.layers) {
      if (const std::optional<std::string_view> lack = lackOf(layer)) {
        throw Error(ErrorCode::Placeholder,
                    printable(fmt::format("refused by --strict: on {}, the node {} ({}) {}: {}",
                                          cost.target.name(), inQuotes(layer.name), layer.op, *lack,
                                          layer.plan)));
      }
    }
  }
}

} // namespace vcost::commands
