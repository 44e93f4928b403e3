#include "work/flow.hpp"

#include <algorithm>

namespace vcost::model {

DataFlow::DataFlow(WorkGraph& graph) : graph_(&graph), roots_(graph.tensors.size()) {
  uses_.reserve(roots_.size());
  for (std::size_t id = 0; id != roots_.size(); ++id) {
    roots_[id] = static_cast<std::size_t>(graph.rootOf(static_cast<DataId>(id)));
    uses_.push_back({std::pmr::vector<WorkStep*>(&lists_)});
  }
  const auto of = [&](DataId id) -> Uses& {
    return uses_[roots_.at(static_cast<std::size_t>(id))];
  };
  for (WorkStep& step : graph.steps) {
    for (const DataId id : step.reads) {
      if (std::pmr::vector<WorkStep*>& readers = of(id).readers;
          readers.empty() || readers.back() != &step) {
        readers.push_back(&step);
      }
    }
    for (const DataId id : step.writes) {
      of(id).maker = &step;
    }
  }
  for (const DataId id : graph.outputs) {
    of(id).isOutput = true;
  }
}

bool DataFlow::isInput(DataId tensor) const {
  return maker(tensor) == nullptr && !(*graph_)[tensor].constant;
}

WorkStep* DataFlow::soleReader(DataId tensor) const {
  const Uses& found = uses(tensor);
  return found.readers.size() == 1 && !found.isOutput ? found.readers.front() : nullptr;
}

std::vector<DataId> DataFlow::activationsOf(const WorkStep& step) const {
  // The passes look for patterns of a few operands, and a concatenation may have thousands.
  constexpr std::size_t kMostCompared = 16;
  std::vector<DataId> found;
  for (const DataId id : step.reads) {
    const bool isKnown = found.size() < kMostCompared &&
                         std::ranges::any_of(found, [&](DataId each) { return isSame(each, id); });
    if (!(*graph_)[id].constant && !isKnown) {
      found.push_back(id);
    }
  }
  return found;
}

} // namespace vcost::model
