#include "work/flow.hpp"

namespace vcost::model {

DataFlow::DataFlow(WorkGraph& graph) : uses_(graph.tensors.size()) {
  const auto of = [&](DataId id) -> Uses& { return uses_.at(static_cast<std::size_t>(id)); };
  for (WorkStep& step : graph.steps) {
    for (const DataId id : step.reads) {
      of(id).readers.push_back(&step);
    }
    for (const DataId id : step.writes) {
      of(id).maker = &step;
    }
  }
  for (const DataId id : graph.outputs) {
    of(id).isOutput = true;
  }
}

WorkStep* DataFlow::soleReader(DataId tensor) const {
  const Uses& found = uses(tensor);
  return found.readers.size() == 1 && !found.isOutput ? found.readers.front() : nullptr;
}

} // namespace vcost::model
