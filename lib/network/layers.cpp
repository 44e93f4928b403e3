#include "network/layers.hpp"

#include "core/text.hpp"
#include "schedule/schedule.hpp"
#include "work/steps.hpp"

#include <fmt/core.h>

#include <ranges>

namespace vcost::model {
namespace {

std::string whyNoWork(const Rewriter& graph, const Operation& operation) {
  if (operation.is(kNoGradient)) {
    return "its operator has no rule for a gradient";
  }
  if (operation.rules == nullptr || !(operation.rules->lowering || operation.rules->decompose)) {
    return "no lowering for this operator";
  }
  std::string why;
  for (const TensorIds* ids : {&operation.inputs, &operation.outputs}) {
    for (const std::optional<TensorId> id : *ids) {
      const std::string& own = id ? graph[*id].whyUnknown : why;
      if (id && !graph[*id].shape) {
        return "its shapes are not known" + (own.empty() ? "" : ": " + own);
      }
      why = ids == &operation.outputs && why.empty() ? own : why;
    }
  }
  return why.empty() ? "its lowering gives no work for it" : why;
}

Count bytesWritten(const Tasks& tasks, TensorId id, bool staysInLayer) {
  if (const Operation* producer = tasks.graph().producer(id);
      producer != nullptr && producer->is("append")) {
    return bytesOf(tasks.elementsOf(producer->input(1)), tasks.storedType(id));
  }
  return staysInLayer ? 0 : tasks.bytesRead(id);
}

/// On one device, and not those that stay within a layer. A gather reads only a part of its table.
void addBytes(const Tasks& tasks, std::span<Layer> layers) {
  const auto isMadeIn = [&](TensorId id, const Task& task) {
    const Task& writer = tasks.all()[tasks.writerOf(id).value_or(0)];
    return tasks.writerOf(id) && !tasks.isKept(id) && !writer.sources.empty() &&
           !task.sources.empty() && writer.sources.front() == task.sources.front();
  };
  enum class Reach : std::uint8_t { Unread, Inside, Outside };
  std::vector<Reach> reach(tasks.graph().tensorCount());
  for (const Task& task : tasks.all()) {
    for (const TensorId id : task.reads) {
      Reach& known = reach[tasks.rootOf(id)];
      known = std::max(known, isMadeIn(id, task) ? Reach::Inside : Reach::Outside);
    }
  }
  for (const Task& task : tasks.all()) {
    const auto* gather = firstOf<work::Gather>(task.work);
    const Count gathered = gather == nullptr ? 0 : gather->slices * gather->sliceElements;
    Count bytes;
    for (const TensorId id : task.reads) {
      if (!isMadeIn(id, task)) {
        const bool isTable = gather != nullptr && tasks.elementsOf(id) > gathered;
        bytes += isTable ? bytesOf(gathered, gather->type) : tasks.bytesRead(id);
      }
    }
    for (const TensorId id : task.writes) {
      bytes += bytesWritten(tasks, id, reach[tasks.rootOf(id)] == Reach::Inside);
    }
    if (!task.sources.empty()) {
      std::uint64_t& total = layers[task.sources.front()].bytes;
      total = (total + task.runs * bytes).value();
    }
  }
}

std::string whyFree(const Rewriter& graph, const Operation& operation) {
  if (isConstant(graph, operation)) {
    return "a constant";
  }
  if (runsOf(operation) == 0) {
    return "it never runs";
  }
  const Work work = workOf(graph.site(operation), operation.rules);
  return isOnly<work::View>(work) ? std::get<work::View>(work.front()).reason : "";
}

} // namespace

std::string whyNoWork(const Rewriter& graph, const Task& task) {
  for (const Operation* member : graph.operations().subspan(task.operation->position)) {
    if ((member == task.main || member->parent == task.operation) &&
        workOf(graph.site(*member), member->rules).empty()) {
      return whyNoWork(graph, *member);
    }
  }
  return {};
}

void describeLayers(const Tasks& tasks, std::span<Layer> layers) {
  const Rewriter& graph = tasks.graph();
  addBytes(tasks, layers);
  const auto lacksReason = [&](std::size_t source) {
    return layers[source].status == Layer::Status::Free && layers[source].plan.empty();
  };
  for (const Task& task : tasks.all()) {
    for (const std::size_t source : task.sources) {
      if (task.runs != 0 && lacksReason(source)) {
        layers[source].plan = "merged into " + inQuotes(layers[task.sources.front()].name);
      }
    }
  }
  for (const Operation* operation : std::views::reverse(graph.operations())) {
    for (const std::size_t source : operation->sources) {
      if (lacksReason(source)) {
        layers[source].plan = whyFree(graph, *operation);
      }
      if (operation->sources.size() > 1 && operation->rules != nullptr &&
          !operation->rules->title.empty()) {
        layers[source].partOf = operation->rules->title;
      }
    }
  }
  for (std::size_t source = 0; source != layers.size(); ++source) {
    if (lacksReason(source)) {
      layers[source].plan = graph.isUnused(source) ? "what took its result does without" : "a view";
    }
  }
}

void chargeLaunches(const Timeline& timeline, std::span<Layer> layers) {
  for (const Launch& launch : timeline.launches) {
    Layer& payer = layers[launch.sources.front()];
    payer.phases += exposedPhases(launch);
    payer.fidelity = std::max(payer.fidelity, launch.fidelity);
  }
}

std::string iterationsName(const Node& loop, Count first, Count iterations) {
  return fmt::format("{}.{}{}/", loop.name, first.value(),
                     iterations > 1 ? fmt::format("+{}", iterations.value() - 1) : "");
}

std::size_t payerBefore(std::span<const Layer> layers, std::size_t end) {
  std::size_t payer = end - 1;
  while (payer != 0 && layers[payer].status != Layer::Status::Costed) {
    --payer;
  }
  return payer;
}

void addLayer(Layer& total, const Layer& part, Count times) {
  total.macs = (total.macs + times * part.macs).value();
  if (times == 0 || part.status == Layer::Status::Free) {
    return;
  }
  // The graph in which it takes longest says how the layer runs.
  const bool leads =
      total.status != Layer::Status::Unmodelled &&
      (part.status == Layer::Status::Unmodelled || times * part.cycles() > total.cycles());
  if (leads) {
    total.status = part.status;
    total.plan = part.plan;
  }
  total.phases += exposedPhases({.phases = part.phases, .runs = times.value()});
  total.flops = (total.flops + times * part.flops).value();
  total.bytes = (total.bytes + times * part.bytes).value();
  total.tempBytes = std::max(total.tempBytes, part.tempBytes);
  total.fidelity = std::max(total.fidelity, part.fidelity);
}

} // namespace vcost::model
