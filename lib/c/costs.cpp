#include "c/handles.hpp"
#include "c/values.hpp"
#include "vcost/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

struct VcostCost {
  vcost::model::NetworkCost network;
  /// The fields of each launch. They are converted up front, so that threads may read a cost.
  std::vector<std::vector<VcostField>> fields{};
  vcost::c::Lender lender{};
};

namespace vcost::c {
namespace {

model::CostOptions optionsOf(const VcostCostOptions& given) {
  model::CostOptions options;
  if (given.runtime != nullptr) {
    options.runtime = std::string(given.runtime);
  }
  if (given.type != nullptr) {
    options.element = elementOf(given.type);
  }
  options.devices = std::max<std::uint64_t>(given.devices, 1);
  options.stages = std::max<std::uint64_t>(given.stages, 1);
  options.threads = given.threads;
  options.keepsLaunches = given.keepsLaunches;
  options.hostTransfers = given.hostTransfers;
  options.speller = spellAsC;
  return options;
}

template <typename T> const T& itemOf(const std::vector<T>& all, std::size_t index) {
  if (index >= all.size()) {
    reject("index", fmt::format("is {}, but there are {}", index, all.size()));
  }
  return all[index];
}

} // namespace
} // namespace vcost::c

using namespace vcost::c;

VcostError* vcostGraphCost(const VcostGraph* graph, const VcostRegistry* registry,
                           const VcostTarget* target, const VcostCostOptions* options,
                           VcostCost** cost) {
  return making(cost, "cost", [&] {
    auto made = std::make_unique<VcostCost>(
        VcostCost{costOf(need(graph, "graph").builder, need(registry, "registry"), targetOf(target),
                         optionsOf(options != nullptr ? *options : VcostCostOptions{}))});
    for (const vcost::model::Launch& launch : made->network.timeline.launches) {
      std::vector<VcostField>& fields = made->fields.emplace_back();
      for (const vcost::Field& field : launch.fields) {
        fields.push_back({field.name().c_str(), made->lender.lend(field.view())});
      }
    }
    return made.release();
  });
}

void vcostCostFree(VcostCost* cost) { delete cost; }

VcostError* vcostCostTotals(const VcostCost* cost, VcostTotals* totals) {
  return guarded([&] {
    const vcost::model::NetworkCost& all = need(cost, "cost").network;
    need(totals, "totals") = {.seconds = all.seconds(),
                              .runsPerSecond = all.runsPerSecond(),
                              .shareOfPeak = all.shareOfPeak(),
                              .cycles = all.cycles(),
                              .macs = all.macs(),
                              .collectiveBytes = all.collectiveBytes,
                              .memory = {.weights = all.memory.weights,
                                         .activations = all.memory.activations,
                                         .temporaries = all.memory.temporaries,
                                         .cache = all.memory.cache,
                                         .total = all.memory.total(),
                                         .capacity = all.memory.capacity,
                                         .fits = all.memory.fits()},
                              .fidelity = static_cast<uint8_t>(all.fidelity()),
                              .isLowerBound = all.isLowerBound(),
                              .warningCount = all.warnings.size(),
                              .layerCount = all.layers.size(),
                              .launchCount = all.timeline.launches.size()};
  });
}

VcostError* vcostCostWarning(const VcostCost* cost, size_t index, const char** warning) {
  return guarded([&] {
    need(warning, "warning") = itemOf(need(cost, "cost").network.warnings, index).c_str();
  });
}

VcostError* vcostCostLayer(const VcostCost* cost, size_t index, VcostLayer* layer) {
  static_assert(static_cast<int>(vcost::model::Layer::Status::Unmodelled) ==
                VCOST_LAYER_UNMODELLED);
  return guarded([&] {
    const vcost::model::Layer& one = itemOf(need(cost, "cost").network.layers, index);
    need(layer, "layer") = {.name = one.name.c_str(),
                            .op = one.op.c_str(),
                            .plan = one.plan.c_str(),
                            .cycles = one.cycles(),
                            .macs = one.macs,
                            .flops = one.flops,
                            .bytes = one.bytes,
                            .status = static_cast<uint8_t>(one.status),
                            .fidelity = static_cast<uint8_t>(one.fidelity)};
  });
}

VcostError* vcostCostLaunch(const VcostCost* cost, size_t index, VcostLaunch* launch) {
  return guarded([&] {
    const vcost::model::Launch& one = itemOf(need(cost, "cost").network.timeline.launches, index);
    need(launch, "launch") = {.vertex = one.vertex.c_str(),
                              .fields = cost->fields[index].data(),
                              .fieldCount = cost->fields[index].size(),
                              .activity = one.activity.c_str(),
                              .stream = one.stream.c_str(),
                              .start = one.start,
                              .cycles = one.cycles(),
                              .runs = one.runs,
                              .factor = one.factor,
                              .sources = one.sources.data(),
                              .sourceCount = one.sources.size(),
                              .fidelity = static_cast<uint8_t>(one.fidelity)};
  });
}
