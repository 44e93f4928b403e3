#include "network/pricing.hpp"

#include "core/text.hpp"
#include "passes/passes.hpp"
#include "vcost/error.hpp"
#include "work/operations.hpp"

namespace vcost::model {
namespace {

Layer& layerOf(PricedGraph& priced, SourceId source) {
  return priced.layers.at(static_cast<std::size_t>(source));
}

/// On one device. A gather reads only a part of its table.
Count bytesTouchedBy(const WorkGraph& graph, const WorkStep& step) {
  const auto* gather = firstOf<work::Gather>(step.operations);
  Count bytes;
  for (const DataId id : step.reads) {
    const bool isTable =
        gather != nullptr && graph[id].elements() > gather->slices * gather->sliceElements;
    bytes += isTable ? gather->slices * gather->sliceElements * sizeOf(gather->type)
                     : graph.bytesRead(id);
  }
  for (const DataId id : step.writes) {
    // What is appended to a cache is as much as was read.
    bytes += step.role == Role::Append ? bytes : graph.bytesRead(id);
  }
  return bytes;
}

/// The first source of a merged step pays for all of them, and moves all their bytes.
void freeMergedSources(const WorkGraph& graph, const WorkStep& step, PricedGraph& priced) {
  Layer& payer = layerOf(priced, step.sources.front());
  for (auto source = step.sources.begin() + 1; source != step.sources.end(); ++source) {
    Layer& merged = layerOf(priced, *source);
    merged.status = Layer::Status::Free;
    merged.plan = "merged into " + inQuotes(payer.name);
    merged.bytes = 0;
  }
  payer.bytes = (step.runs * bytesTouchedBy(graph, step)).value();
}

/// A user's lowering may do a node's products in other terms, and then all its flops count as
/// theirs.
Count elementwiseFlopsOf(const WorkGraph& graph, const WorkStep& step, Count flops) {
  const Count macs = macsOf(step.operations);
  return macs == 0 && graph[step.sources.front()].macs != 0 ? 0 : minusOrZero(flops, 2 * macs);
}

void charge(Layer& layer, StepPrice price) {
  layer.status = Layer::Status::Costed;
  layer.phases = price.phases;
  layer.flops = price.flops.value();
  layer.tempBytes = price.tempBytes.value();
  layer.fidelity = price.fidelity;
  layer.plan = std::move(price.plan);
  layer.partitions = std::move(price.partitions);
  layer.program = std::move(price.program);
}

} // namespace

void runPasses(WorkGraph& graph, Machine& machine, std::optional<Element> products, Count devices) {
  passes::keepCachesInPlace(graph);
  measureCuts(graph);
  passes::foldChannelAffines(graph);
  if (products) {
    passes::narrowProducts(graph, *products);
  }
  passes::quantiseProducts(graph, [&](Element element) { return machine.readsQuantised(element); });
  passes::recogniseFunctions(graph);
  passes::recogniseAttention(graph);
  passes::shard(graph, devices);
  if (const Runtime* runtime = machine.runtime()) {
    passes::fuse(graph, runtime->fusions);
  }
}

PricedGraph price(const WorkGraph& graph, Machine& machine) {
  PricedGraph priced{.layers = graph.sources,
                     .temporaries = std::vector<Count>(graph.steps.size())};
  machine.prepare(graph);
  std::map<SourceId, StepPrice> bills;
  for (std::size_t at = 0; at != graph.steps.size(); ++at) {
    const WorkStep& step = graph.steps[at];
    if (step.operations.empty() || step.runs == 0) {
      continue;
    }
    const SourceId payer = step.sources.front();
    freeMergedSources(graph, step, priced);
    try {
      const StepPrice once = machine.price(graph, step);
      bills[payer].add(once, step.runs);
      priced.temporaries[at] = once.tempBytes;
      priced.elementwiseFlops += step.runs * elementwiseFlopsOf(graph, step, once.flops);
    } catch (const Error& error) {
      if (isOnly<work::Collective>(
              step.operations)) { // Devices that cannot talk are a bad request.
        throw error.within(inQuotes(machine.target().name()));
      }
      for (const SourceId source : step.sources) {
        layerOf(priced, source).status = Layer::Status::Unmodelled;
        layerOf(priced, source).plan = error.what();
      }
      priced.raised[std::string("not costed: ") + error.what()].push_back(payer);
      if (error.code() == ErrorCode::DoesNotFit && priced.oversizedLayer.empty()) {
        priced.oversizedLayer = graph[payer].name;
      }
    }
  }
  for (auto& [source, bill] : bills) {
    for (const std::string& warning : bill.warnings) {
      priced.raised[warning].push_back(source);
    }
    for (const auto& [element, macs] : bill.macsByType) {
      priced.macsByType[element] += macs.real();
    }
    if (Layer& layer = layerOf(priced, source); layer.status != Layer::Status::Unmodelled) {
      charge(layer, std::move(bill));
    }
  }
  return priced;
}

} // namespace vcost::model
