#include "commands/model/network_report.hpp"

#include "commands/model/summary.hpp"
#include "core/text.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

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

void NetworkReport::warn(const std::string& warning) {
  if (std::ranges::find(warnings, warning) == warnings.end()) {
    warnings.push_back(warning);
  }
}

void NetworkReport::setCosts(std::vector<model::NetworkCost> all) {
  costs = std::move(all);
  std::map<std::string_view, std::size_t> raisers;
  for (const model::NetworkCost& cost : costs) {
    for (const std::string& warning : cost.warnings) {
      ++raisers[warning];
    }
  }
  // A network may have a warning for each of its nodes.
  std::set<std::string> seen(warnings.begin(), warnings.end());
  for (const model::NetworkCost& cost : costs) {
    const std::string& target = cost.target.name();
    for (const std::string& warning : cost.warnings) {
      const bool isOfAll = raisers[warning] >= costs.size();
      std::string text = isOfAll ? warning : fmt::format("on {}: {}", target, warning);
      if (seen.insert(text).second) {
        warnings.push_back(std::move(text));
      }
    }
    const auto isPlaceholder = [](const model::Layer& layer) {
      return layer.status == model::Layer::Status::Costed &&
             layer.fidelity == Fidelity::Placeholder;
    };
    if (std::ranges::any_of(cost.layers, isPlaceholder)) {
      warn(fmt::format(
          "the total on {} rests on a placeholder, a constant that stands in for a missing model",
          target));
    }
  }
}

NetworkReport reportOn(const model::Network& network) {
  NetworkReport report{.name = network.name};
  for (const model::TensorId id : network.inputs) {
    if (const model::Tensor& input = network.tensors.at(id); !input.constant) {
      report.inputs.push_back((input.name.empty() ? "" : input.name + ' ') +
                              shapeText(input.shape));
    }
  }
  std::set<std::string_view> seen;
  std::ranges::copy_if(network.warnings, std::back_inserter(report.warnings),
                       [&](std::string_view warning) { return seen.insert(warning).second; });
  return report;
}

NetworkReport reportOn(const model::LanguageModel& language, const model::Request& request,
                       bool trains) {
  const std::uint64_t clients = request.concurrency.value_or(0);
  std::string load = fmt::format("batch {}", request.batch);
  if (clients != 0) {
    load = "concurrency " +
           (clients == model::Request::kMostThatFit ? "max" : std::to_string(clients));
  }
  return {.name = language.name,
          .inputs = {load, fmt::format("prompt {}", request.prompt),
                     trains ? "training" : fmt::format("generate {}", request.generate)},
          .request = request};
}

void requireEveryNodeModelled(const NetworkReport& report) {
  for (const model::NetworkCost& cost : report.costs) {
    for (const model::Layer& layer : cost.layers) {
      if (const std::optional<std::string_view> lack = lackOf(layer)) {
        throw Error(
            ErrorCode::Placeholder,
            Message{"refused by ", Hint{"strict"},
                    printable(fmt::format(": on {}, the node {} ({}) {}: {}", cost.target.name(),
                                          inQuotes(layer.name), layer.op, *lack, layer.plan))});
      }
    }
  }
}

} // namespace vcost::commands
