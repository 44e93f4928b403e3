#include "work/graph.hpp"

#include "work/operations.hpp"

#include <functional>
#include <utility>

namespace vcost::model {

Count WorkTensor::elements() const {
  if (!shape) {
    return 0;
  }
  Count product = 1;
  for (const std::uint64_t extent : *shape) {
    product *= extent;
  }
  return ceilDiv(product, shards);
}

Count WorkTensor::bytes() const {
  const Count bits = bitsOf(element);
  return bits < 8 ? ceilDiv(elements(), 8 / bits) : elements() * (bits / 8);
}

DataId WorkGraph::add(WorkTensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<DataId>(tensors.size() - 1);
}

SourceId WorkGraph::add(Layer source) {
  sources.push_back(std::move(source));
  return static_cast<SourceId>(sources.size() - 1);
}

DataId WorkGraph::rootOf(DataId id) const {
  while (const std::optional<DataId> viewed = (*this)[id].viewOf) {
    id = *viewed;
  }
  return id;
}

Count WorkGraph::bytesRead(DataId id) const {
  const WorkTensor& root = (*this)[rootOf(id)];
  const WorkTensor seen{.element = root.element, .shape = Shape{(*this)[id].elements().value()}};
  return min(seen.bytes(), root.bytes());
}

void WorkGraph::remove(WorkStep& step, const std::string& reason) {
  for (const SourceId id : std::exchange(step.sources, {})) {
    Layer& source = (*this)[id];
    source.status = Layer::Status::Free;
    source.plan = reason;
    source.bytes = 0;
  }
}

void WorkGraph::dissolve(WorkStep& step, const std::string& reason) {
  for (const DataId id : step.reads.empty() ? std::vector<DataId>() : step.writes) {
    (*this)[id].viewOf = rootOf(step.reads.front());
  }
  remove(step, reason);
}

void WorkGraph::bequeath(WorkStep& leaver, WorkStep& heir) {
  heir.sources.insert(heir.sources.end(), leaver.sources.begin(), leaver.sources.end());
  leaver.sources.clear();
}

void WorkGraph::recognise(const WorkStep& step, std::string_view op) {
  for (const SourceId id : step.sources) {
    (*this)[id].partOf = op;
  }
}

void WorkGraph::sweep() { std::erase_if(steps, std::mem_fn(&WorkStep::isGone)); }

Element operandElementOf(const WorkGraph& graph, const WorkStep& step, Type type) {
  const bool tells = !step.reads.empty() && typeOf(graph[step.reads.front()].element) == type;
  return tells ? graph[step.reads.front()].element : elementOf(type);
}

Element productElementOf(const WorkGraph& graph, const WorkStep& step, Type type) {
  return step.productElement.value_or(operandElementOf(graph, step, type));
}

} // namespace vcost::model
