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

void Charge::add(const Charge& part, Count times) {
  macs = (macs + times * part.macs).value();
  if (times == 0 || part.status == Layer::Status::Free) {
    return;
  }
  // The graph in which it takes longest says how the layer runs.
  if (status != Layer::Status::Unmodelled &&
      (part.status == Layer::Status::Unmodelled || times * part.cycles() > cycles())) {
    status = part.status;
    plan = part.plan;
    barriers = part.barriers;
  }
  phases += exposedPhases(part.phases, times);
  flops = (flops + times * part.flops).value();
  bytes = (bytes + times * part.bytes).value();
  tempBytes = std::max(tempBytes, part.tempBytes);
  fidelity = std::max(fidelity, part.fidelity);
}

void fillIn(std::span<Layer> layers, std::span<const Charge> charges) {
  for (std::size_t index = 0; index != layers.size(); ++index) {
    Layer& layer = layers[index];
    const Charge& charge = charges[index];
    layer.status = charge.status;
    layer.fidelity = charge.fidelity;
    layer.macs = charge.macs;
    layer.flops = charge.flops;
    layer.bytes = charge.bytes;
    layer.tempBytes = charge.tempBytes;
    layer.phases = charge.phases;
    layer.prefill = charge.prefill;
    layer.plan.assign(charge.plan).append(charge.barriers);
  }
}

LayerBytes::LayerBytes(const Tasks& tasks) : tasks_(&tasks), reach_(tasks.graph().tensorCount()) {
  for (const Task& task : tasks.all()) {
    for (const TensorId id : task.reads) {
      Reach& known = reach_[tasks.rootOf(id)];
      known = std::max(known, isMadeInLayerOf(task, id) ? Reach::Inside : Reach::Outside);
    }
  }
}

bool LayerBytes::isMadeInLayerOf(const Task& task, TensorId id) const {
  const std::optional<std::size_t> at = tasks_->writerOf(id);
  if (!at || tasks_->isKept(id) || task.sources.empty()) {
    return false;
  }
  const Few& ofWriter = tasks_->all()[*at].sources;
  return !ofWriter.empty() && ofWriter.front() == task.sources.front();
}

Count LayerBytes::of(const Task& task) const {
  const auto* gather = firstOf<work::Gather>(task.work);
  const Count gathered = gather == nullptr ? 0 : gather->slices * gather->sliceElements;
  Count bytes;
  for (const TensorId id : task.reads) {
    if (!isMadeInLayerOf(task, id)) {
      const bool isTable = gather != nullptr && tasks_->elementsOf(id) > gathered;
      bytes += isTable ? bytesOf(gathered, gather->type) : tasks_->bytesRead(id);
    }
  }
  for (const TensorId id : task.writes) {
    bytes += bytesWritten(*tasks_, id, reach_[tasks_->rootOf(id)] == Reach::Inside);
  }
  return bytes;
}

std::string whyNoWork(const Rewriter& graph, const Task& task) {
  for (const Operation* member : graph.operations().subspan(task.operation->position)) {
    if ((member == task.main || member->parent == task.operation) &&
        workOf(graph.site(*member), member->rules).empty()) {
      return whyNoWork(graph, *member);
    }
  }
  return {};
}

void describeLayers(const Tasks& tasks, std::span<Layer> layers, std::span<const Charge> charges) {
  const Rewriter& graph = tasks.graph();
  const auto lacksReason = [&](std::size_t source) {
    return charges[source].status == Layer::Status::Free && layers[source].plan.empty();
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

std::string iterationsName(const Node& loop, Count first, Count iterations) {
  return fmt::format("{}.{}{}/", loop.name, first.value(),
                     iterations > 1 ? fmt::format("+{}", iterations.value() - 1) : "");
}

} // namespace vcost::model
