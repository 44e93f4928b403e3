#include "work/graph.hpp"

#include <algorithm>

namespace vcost::model {

Count WorkTensor::elements() const {
  if (!shape) {
    return 0;
  }
  Count product = 1;
  for (const std::uint64_t extent : *shape) {
    product *= extent;
  }
  return product;
}

Count WorkTensor::bytes() const {
  const Count bits = bitsOf(element);
  return bits < 8 ? ceilDiv(elements(), 8 / bits) : elements() * (bits / 8);
}

bool WorkStep::isView() const {
  return operations.size() == 1 && std::holds_alternative<work::View>(operations.front());
}

DataId WorkGraph::add(WorkTensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<DataId>(tensors.size() - 1);
}

SourceId WorkGraph::add(Layer source) {
  sources.push_back(std::move(source));
  return static_cast<SourceId>(sources.size() - 1);
}

void WorkGraph::makeView(WorkStep& step, const std::string& reason) {
  step.operations = {work::View{reason}};
  step.reads.resize(std::min<std::size_t>(step.reads.size(), 1));
  for (const SourceId id : step.sources) {
    Layer& source = (*this)[id];
    source.status = Layer::Status::Free;
    source.plan = reason;
    source.bytes = 0;
  }
}

} // namespace vcost::model
