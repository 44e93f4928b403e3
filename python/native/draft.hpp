#pragma once

// What Python builds operations with, and the values that it gets.

#include "native.hpp"
#include "vcost/work/graph.hpp"

#include <memory>
#include <optional>

namespace vcost::python {

/// A graph of Python's own, or a builder that is lent for one decomposition. The GIL guards it.
class Draft : public std::enable_shared_from_this<Draft> {
public:
  explicit Draft(model::Graph graph) : graph_(std::move(graph)) {}
  explicit Draft(model::Builder& lent) : lent_(&lent) {}

  void endLoan() { lent_ = nullptr; }
  /// These throw BadInput if there is none.
  [[nodiscard]] model::Builder& builder();
  [[nodiscard]] model::Graph& graph();

  /// A vcost.Value, which keeps this alive.
  [[nodiscard]] py::object valueOf(model::TensorId id);
  /// Throws BadInput for anything but a value of this draft.
  [[nodiscard]] model::TensorId idOf(py::handle value) const;

private:
  std::optional<model::Graph> graph_;
  model::Builder* lent_ = nullptr;
};

} // namespace vcost::python
