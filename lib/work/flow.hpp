#pragma once

#include "work/graph.hpp"

#include <vector>

namespace vcost::model {

/// Which step writes each tensor, and which read it. It is valid while the graph keeps its steps.
class DataFlow {
public:
  explicit DataFlow(WorkGraph& graph);

  /// Null for an input or a constant.
  [[nodiscard]] WorkStep* maker(DataId tensor) const { return uses(tensor).maker; }
  /// In order, once for each time that they name it.
  [[nodiscard]] const std::vector<WorkStep*>& readers(DataId tensor) const {
    return uses(tensor).readers;
  }
  [[nodiscard]] bool isOutput(DataId tensor) const { return uses(tensor).isOutput; }
  /// Null unless the tensor is read just once, and is no output of the network.
  [[nodiscard]] WorkStep* soleReader(DataId tensor) const;

private:
  struct Uses {
    WorkStep* maker = nullptr;
    std::vector<WorkStep*> readers;
    bool isOutput = false;
  };

  [[nodiscard]] const Uses& uses(DataId tensor) const {
    return uses_.at(static_cast<std::size_t>(tensor));
  }

  std::vector<Uses> uses_;
};

} // namespace vcost::model
