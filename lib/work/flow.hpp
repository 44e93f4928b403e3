#pragma once

#include "work/graph.hpp"

#include <memory_resource>
#include <span>
#include <vector>

namespace vcost::model {

/// Which step writes each tensor, and which read it. A view counts as the tensor that owns its
/// memory. It tells of the graph as it was when this was made, until that is swept.
class DataFlow {
public:
  explicit DataFlow(WorkGraph& graph);

  /// Null for an input or a constant.
  [[nodiscard]] WorkStep* maker(DataId tensor) const { return uses(tensor).maker; }
  /// In order, each once.
  [[nodiscard]] std::span<WorkStep* const> readers(DataId tensor) const {
    return uses(tensor).readers;
  }
  [[nodiscard]] bool isOutput(DataId tensor) const { return uses(tensor).isOutput; }
  /// Whether the network is given it as it runs.
  [[nodiscard]] bool isInput(DataId tensor) const;
  /// Null unless one step reads the tensor, and it is no output of the network.
  [[nodiscard]] WorkStep* soleReader(DataId tensor) const;
  /// The distinct tensors that a step reads, but for the constants.
  [[nodiscard]] std::vector<DataId> activationsOf(const WorkStep& step) const;
  [[nodiscard]] bool isSame(DataId a, DataId b) const { return &uses(a) == &uses(b); }

private:
  struct Uses {
    std::pmr::vector<WorkStep*> readers;
    WorkStep* maker = nullptr;
    bool isOutput = false;
  };

  [[nodiscard]] const Uses& uses(DataId tensor) const {
    return uses_[roots_.at(static_cast<std::size_t>(tensor))];
  }

  const WorkGraph* graph_;
  std::vector<std::size_t> roots_;
  /// Each pass makes and drops a short list for every tensor.
  std::pmr::monotonic_buffer_resource lists_;
  std::vector<Uses> uses_;
};

} // namespace vcost::model
