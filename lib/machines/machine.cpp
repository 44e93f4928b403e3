#include "machines/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {

std::string repeated(std::string plan, Count times) {
  if (times != 1) {
    plan.insert(0, std::to_string(times.value()) + " times (") += ')';
  }
  return plan;
}

Count Price::cycles() const {
  Count all;
  for (const Launch& launch : launches) {
    all += Count(launch.runs) * launch.cycles();
  }
  return all;
}

void Price::mention(std::string part) {
  if (plan.empty()) {
    plan = std::move(part);
  } else if (plan.find(part) == std::string::npos) {
    plan += "; " + part;
  }
}

void Price::doubt(std::string warning) {
  for (Launch& launch : launches) {
    launch.fidelity = std::max(launch.fidelity, Fidelity::Rough);
  }
  warnings.push_back(std::move(warning));
}

void Price::add(Price&& other, Count times) {
  if (times == 0) {
    return;
  }
  trafficBytes += times * other.trafficBytes;
  residentBytes += times * other.residentBytes;
  for (Launch& launch : other.launches) {
    launch.runs = (times * launch.runs).value();
  }
  appendTo(launches, std::move(other.launches));
  flops += times * other.flops;
  tempBytes = max(tempBytes, other.tempBytes);
  mention(repeated(std::move(other.plan), times));
  appendTo(warnings, std::move(other.warnings));
  macs += times.real() * other.macs;
  secondsAtPeak += times.real() * other.secondsAtPeak;
  appendTo(partitions, std::move(other.partitions));
  if (times == 1) {
    appendTo(program, std::move(other.program));
  } else if (!other.program.empty()) {
    program.emplace_back(graph::Repeat{"repeat", times.value(), std::move(other.program)});
  }
}

ProductType ProductType::standingIn(Element held, Element wanted, const Target& target) {
  if (held == wanted) {
    return {held};
  }
  return {held, fmt::format("{} does not multiply {}, so {} stands in", target.name(),
                            spelling(wanted), spelling(held))};
}

void ProductType::chargeTo(Price& price, Count macs, double peak) const {
  price.macs += macs.real();
  price.secondsAtPeak += macs == 0 ? 0 : 2 * macs.real() / peak;
  if (!warning.empty()) {
    price.warnings.push_back(warning);
  }
}

const Runtime& Machine::habits() const {
  static const Runtime kPlain{.name = {},
                              .fusions = {.attention = false},
                              .overlapsReplicas = false,
                              .balancesStages = true};
  return runtime() == nullptr ? kPlain : *runtime();
}

work::Collective placed(work::Collective collective, const Mesh& mesh, const Target& target) {
  if (collective.axis != "data" && collective.axis != "pipeline") {
    return collective;
  }
  const auto along = [&](std::string_view axis) -> Count {
    const auto found = mesh.find(axis);
    return found == mesh.end() || axis == collective.axis ? 1 : found->second;
  };
  const Count stride = along("tensor") * along("data");
  const Count domain = Count::floor(target.number("linkDevices").value_or(0));
  if (collective.localDevices == 0 && domain != 0 && stride != 1 &&
      stride * collective.devices > domain) {
    collective.localDevices = max(1, domain / stride);
  }
  return collective;
}

std::optional<Runtime> chosenRuntime(const CostOptions& options) {
  if (const auto* given = std::get_if<Runtime>(&options.runtime)) {
    return *given;
  }
  const auto& name = std::get<std::string>(options.runtime);
  return name.empty() ? std::nullopt : std::optional(loadRuntime(name));
}

} // namespace vcost::model
