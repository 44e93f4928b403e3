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
#include <numeric>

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

/// Those of one device, for each layer.
std::vector<double> macsByLayer(const Rewriter& graph, std::size_t layers) {
  std::vector<double> macs(layers);
  for (const Operation* operation : graph.operations()) {
    if (!operation->sources.empty() && !isConstant(graph, *operation) &&
        !operation->is(Trait::Elementwise) && !operation->is(Trait::Movement)) {
      macs[operation->sources.front()] +=
          runsOf(*operation).real() *
          macsOf(workOf(graph.site(*operation), operation->rules)).real();
    }
  }
  return macs;
}

std::optional<passes::TrainingStep> stepOf(const Setting& setting, TrainedAs trained,
                                           std::vector<Layer>& layers) {
  const std::optional<Training>& training = setting.options->training;
  if (!training) {
    return std::nullopt;
  }
  layers.push_back(
      {"loss", trained.endsInLogits ? "CrossEntropy" : "Loss", Layer::Status::Free, Shape()});
  // An IPU's planner adds a gradient into the weights as it makes it.
  return passes::TrainingStep{*training, &setting.machine->habits(),
                              trained.microBatches != 1 && setting.machine->runtime() != nullptr,
                              layers.size() - 1, trained.endsInLogits};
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
                   TrainedAs trained)
    : graph(network, [&setting](std::string_view op) { return setting.rules.find(op); }),
      layers(takeIn(network, setting.rules, graph)), step(stepOf(setting, trained, layers)),
      devices_(devices), warnings_(network.warnings),
      tasks(runPasses(setting, devices, runsAsWritten(network, *setting.machine))) {}

std::vector<std::string> Compiled::warnings(std::span<const Charge> charges) const {
  double whole = 0;
  double own = 0;
  for (std::size_t index = 0; index != shares_.size(); ++index) {
    const Share& share = shares_[index];
    // A pass of a language model may have been resized since.
    const double growth =
        share.counted == 0 || step ? 1 : Count(charges[index].macs).real() / share.counted.real();
    whole += growth * share.whole;
    own += growth * share.own;
  }
  std::vector<std::string> all = warnings_;
  if (2 * own > whole + (whole / static_cast<double>(devices_))) {
    all.push_back(fmt::format(
        "most of its products cannot be split over {} devices, so each does them whole", devices_));
  }
  return all;
}

const Rewriter& Compiled::runPasses(const Setting& setting, std::uint64_t devices, bool isAsRun) {
  Machine& machine = *setting.machine;
  if (setting.precision.tensors) {
    passes::retype(graph, *setting.precision.tensors);
  }
  passes::simplify(graph);
  passes::keepCachesInPlace(graph);
  measureCuts(graph, layers);
  if (!isAsRun && !step) {
    passes::foldBatchNorms(graph);
  }
  if (setting.precision.products) {
    (step ? passes::multiplyNarrow : passes::narrowProducts)(graph, *setting.precision.products);
  }
  if (!isAsRun) {
    passes::quantiseProducts(graph,
                             [&](Element element) { return machine.readsQuantised(element); });
    passes::recogniseNormalisations(graph);
    passes::recogniseActivations(graph);
  }
  if (!isAsRun && (step || machine.runtime() == nullptr || machine.runtime()->fusions.attention)) {
    passes::recogniseAttention(graph);
  }
  runAddedPasses(graph, machine.registry());
  shard(devices);
  for (const auto& [axis, size] : graph.mesh()) {
    allDevices_ *= size;
  }
  Fusions fusions = machine.habits().fusions;
  if (step) {
    if (std::exchange(fusions.siblings, false)) { // Then their gradients are one too.
      passes::mergeSiblings(graph);
    }
    train(setting, *step);
  } else if (std::ranges::count(graph.operations(), "combine", &Node::op) != 0 &&
             machine.fusesExperts()) {
    passes::fuseExperts(graph);
  }
  if (machine.runtime() != nullptr) {
    passes::fuse(graph, fusions);
  }
  return graph;
}

void Compiled::train(const Setting& setting, passes::TrainingStep& made) {
  passes::prepareForward(graph, made);
  // A layer's MACs are those of all devices, and grow as one device's do. Layers that have been
  // merged grow together.
  const std::vector<double> forward = macsByLayer(graph, layers.size());
  std::vector<std::size_t> payers(layers.size());
  std::iota(payers.begin(), payers.end(), 0);
  for (const Operation* operation : graph.operations()) {
    for (const std::size_t source : operation->sources) {
      payers[source] = forward[payers[source]] == 0 ? operation->sources.front() : payers[source];
    }
  }
  passes::addBackward(graph, made, layers);
  if (made.parameters.empty()) {
    throw Error(ErrorCode::BadInput,
                Message{Hint{"train"},
                        " needs floating-point weights from which an output follows, "
                        "but the graph has none"},
                "train");
  }
  // A gradient that is missing is a layer of its own, so that the forward pass keeps its time.
  for (Operation* operation : graph.operations()) {
    if (operation->is(kNoGradient)) {
      const Layer& own = layers[std::exchange(operation->sources, {layers.size()}).front()];
      layers.push_back({"gradient of " + own.name, own.op, Layer::Status::Free});
    }
  }
  const std::vector<double> all = macsByLayer(graph, layers.size());
  for (std::size_t index = 0; index != payers.size(); ++index) {
    if (const double once = forward[payers[index]]; once != 0) {
      layers[index].macs =
          Count::round(Count(layers[index].macs).real() * (all[payers[index]] / once)).value();
    }
  }
  passes::remakeCheapValues(graph, made);
  passes::exchangeAmongReplicas(graph, made, setting.options->replicas);
}

void Compiled::shard(std::uint64_t devices) {
  bool isSharded = false;
  for (const auto& [axis, size] : graph.mesh()) {
    isSharded = passes::shard(graph, axis) || isSharded;
  }
  if (isSharded) { // A device sends only its own share to the next stage.
    measureCuts(graph, layers);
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
  const std::vector<double> whole = macsByLayer(graph, layers.size());
  graph.addAxis(std::string(kTensorAxis), devices);
  passes::shardTensorParallel(graph, std::string(kTensorAxis),
                              {.gathersOutputs = !(step && step->hasCrossEntropy),
                               .splitsSequence = step && step->options.sequenceParallel});
  passes::mergeAllReduces(graph);
  // Experts that are dealt out over an axis of their own are one device's already.
  if (!graph.mesh().contains("expert")) {
    const std::vector<double> ofOne = macsByLayer(graph, layers.size());
    shares_.reserve(layers.size());
    for (std::size_t index = 0; index != layers.size(); ++index) {
      shares_.push_back({whole[index], ofOne[index], layers[index].macs});
    }
  }
}

} // namespace vcost::model
