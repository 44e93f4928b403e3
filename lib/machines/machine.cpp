#include "machines/machine.hpp"

#include "work/attributes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace vcost::model {
namespace {

/// The distance between neighbours along an axis.
Count strideOf(const Mesh& mesh, std::string_view axis) {
  constexpr auto kFromOutside = std::to_array<std::string_view>({"pipeline", "data", "", "tensor"});
  const auto depthOf = [&](std::string_view name) {
    const bool isNamed = std::ranges::count(kFromOutside, name) != 0;
    return std::pair(std::ranges::find(kFromOutside, isNamed ? name : ""), mesh.find(name));
  };
  Count stride = 1;
  for (const auto& [other, devices] : mesh) {
    stride *= depthOf(other) > depthOf(axis) ? devices : 1;
  }
  return stride;
}

} // namespace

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

work::Collective placed(work::Collective collective, const Site& site, const Target& target) {
  const Count domain = Count::floor(target.number("linkDevices").value_or(0));
  if (collective.localDevices != 0 || domain == 0) {
    return collective;
  }
  Count local = domain;
  if (site.node->has("members")) {
    std::set<Count> domains;
    for (const std::uint64_t member : extentsIn(*site.node, "members")) {
      domains.insert(member / domain);
    }
    local = ceilDiv(collective.devices, domains.size());
  } else {
    local = max(1, domain / strideOf(site.network->mesh, collective.axis));
  }
  collective.localDevices = local < min(domain, collective.devices) ? local : 0;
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
