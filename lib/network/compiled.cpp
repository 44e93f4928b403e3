#include "network/compiled.hpp"

#include "core/text.hpp"
#include "network/host_transfers.hpp"
#include "network/intake.hpp"
#include "passes/passes.hpp"
#include "vcost/error.hpp"
#include "work/decompose.hpp"
#include "work/memory.hpp"
#include "work/steps.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

constexpr std::string_view kTensorAxis = "tensor";

void runAddedPasses(Rewriter& graph, const Registry& registry) {
  for (const Declared<Pass>& pass : declaredIn(registry, kPasses)) {
    try {
      pass.value->run(graph);
      graph.commit();
      verify(graph.network(), registry);
      decomposeAll(graph);
    } catch (...) {
      rethrowBlaming("the pass " + inQuotes(pass.name));
    }
  }
}

/// An exporter spells out what a framework runs whole, and passes put that together again. But a
/// graph of `eager` has the very kernels that a runtime with no compiler launches.
bool runsAsWritten(const Network& network, const Machine& machine) {
  return network.runtime == "eager" && machine.runtime() != nullptr &&
         !machine.runtime()->fusions.chains;
}

double macsIn(const Rewriter& graph) {
  double macs = 0;
  for (const Operation* operation : graph.operations()) {
    if (!isConstant(graph, *operation)) {
      macs += runsOf(*operation).real() *
              macsOf(workOf(graph.site(*operation), operation->rules)).real();
    }
  }
  return macs;
}

} // namespace

Setting::Setting(Machine& chosenMachine, const CostOptions& chosenOptions,
                 std::string_view usualRuntime)
    : machine(&chosenMachine), options(&chosenOptions), precision(checkedPrecision(chosenOptions)),
      rules(chosenMachine.registry(), chosenOptions.lowerings) {
  machine->configure(*options, usualRuntime);
  if (options->hostTransfers) {
    requireHostLink(*machine);
  }
}

Compiled::Compiled(const Network& network, const Setting& setting, std::uint64_t devices,
                   CacheCopies copies)
    : graph(network, [&setting](std::string_view op) { return setting.rules.find(op); }),
      layers(takeIn(network, setting.rules, graph)), warnings(network.warnings),
      tasks(runPasses(setting, devices, runsAsWritten(network, *setting.machine))),
      sequences(copies) {}

const Rewriter& Compiled::runPasses(const Setting& setting, std::uint64_t devices, bool isAsRun) {
  Machine& machine = *setting.machine;
  if (setting.precision.tensors) {
    passes::retype(graph, *setting.precision.tensors);
  }
  passes::simplify(graph);
  passes::keepCachesInPlace(graph);
  measureCuts(graph, layers);
  if (!isAsRun) {
    passes::foldBatchNorms(graph);
  }
  if (setting.precision.products) {
    passes::narrowProducts(graph, *setting.precision.products);
  }
  if (!isAsRun) {
    passes::quantiseProducts(graph,
                             [&](Element element) { return machine.readsQuantised(element); });
    passes::recogniseNormalisations(graph);
    passes::recogniseActivations(graph);
  }
  if (!isAsRun && (machine.runtime() == nullptr || machine.runtime()->fusions.attention)) {
    passes::recogniseAttention(graph);
  }
  runAddedPasses(graph, machine.registry());
  shard(devices);
  if (std::ranges::count(graph.operations(), "combine", &Node::op) != 0 && machine.fusesExperts()) {
    passes::fuseExperts(graph);
  }
  if (const Runtime* runtime = machine.runtime()) {
    passes::fuse(graph, runtime->fusions);
  }
  return graph;
}

void Compiled::shard(std::uint64_t devices) {
  for (const auto& [axis, size] : graph.mesh()) {
    passes::shard(graph, axis);
  }
  const auto own = graph.mesh().find(kTensorAxis);
  if (devices == 1 || (own != graph.mesh().end() && own->second == devices)) {
    return;
  }
  if (own != graph.mesh().end()) {
    throw Error(ErrorCode::BadInput,
                fmt::format("'devices' is {}, but the graph's own axis '{}' has {}", devices,
                            kTensorAxis, own->second),
                "devices");
  }
  const double whole = macsIn(graph);
  graph.addAxis(std::string(kTensorAxis), devices);
  passes::shardTensorParallel(graph, std::string(kTensorAxis));
  if (2 * macsIn(graph) > whole + (whole / static_cast<double>(devices))) {
    warnings.push_back(fmt::format(
        "most of its products cannot be split over {} devices, so each does them whole", devices));
  }
}

} // namespace vcost::model
