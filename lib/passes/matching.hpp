#pragma once

// Helpers for matching patterns of operations.

#include "vcost/work/rewriter.hpp"
#include "work/steps.hpp"

#include <boost/container/small_vector.hpp>

#include <algorithm>

namespace vcost::model::passes {

[[nodiscard]] inline bool isScalar(const Tensor& tensor) {
  return tensor.constant && tensor.shape && tensor.elements() == 1;
}

[[nodiscard]] inline bool isInKernel(const Operation& operation) {
  return operation.parent != nullptr && operation.parent->is("kernel");
}

/// The tensor of which this one is a view.
[[nodiscard]] inline TensorId behindViews(const Rewriter& graph, TensorId id) {
  for (const Operation* at = graph.producer(id); at != nullptr && isView(*at);
       at = graph.producer(id)) {
    id = at->input();
  }
  return id;
}

/// The other operand of a binary function of a scalar, which may come first only if they commute.
[[nodiscard]] inline std::optional<TensorId> nonScalarOperand(const Rewriter& graph,
                                                              const Operation& operation) {
  if (isScalar(graph[operation.input(1)])) {
    return operation.input(0);
  }
  const bool commutes = operation.is("add") || operation.is("multiply");
  return commutes && isScalar(graph[operation.input(0)]) ? operation.inputs[1] : std::nullopt;
}

/// Whether it holds a router's scores, which every device needs whole.
[[nodiscard]] inline bool isRouted(const Rewriter& graph, TensorId id) {
  return std::ranges::any_of(graph.consumers(id), [&](const Operation* consumer) {
    return consumer->is("route") || (isView(*consumer) && isRouted(graph, consumer->output()));
  });
}

/// The operations of a pattern, as they are found from its root backwards. Copy it to backtrack.
class Match {
public:
  Match(const Rewriter& graph, Operation& root) : graph_(&graph), operations_{&root} {}

  [[nodiscard]] const Rewriter& graph() const { return *graph_; }
  [[nodiscard]] Operation& root() const { return *operations_.front(); }
  [[nodiscard]] std::span<Operation* const> all() const {
    return {operations_.data(), operations_.size()};
  }
  [[nodiscard]] std::span<Operation* const> others() const { return all().subspan(1); }
  [[nodiscard]] bool has(const Operation* operation) const {
    return std::ranges::count(operations_, operation) != 0;
  }

  /// Null unless it is in the root's body.
  [[nodiscard]] Operation* producer(TensorId id) const {
    Operation* found = graph_->producer(id);
    return found != nullptr && found->parent == root().parent ? found : nullptr;
  }
  void add(Operation& operation) {
    if (!has(&operation)) {
      operations_.push_back(&operation);
    }
  }
  /// Adds the producer if it is of this kind, and otherwise gives null.
  Operation* take(TensorId id, std::string_view kind) {
    Operation* found = producer(id);
    if (found == nullptr || found->op != kind) {
      return nullptr;
    }
    add(*found);
    return found;
  }
  /// Makes a later operation the root.
  void extend(Operation& later) { operations_.insert(operations_.begin(), &later); }

  /// Whether all the consumers of this tensor are in the match.
  [[nodiscard]] bool encloses(TensorId id) const {
    return !graph_->isOutput(id) &&
           std::ranges::all_of(graph_->consumers(id), [&](const Operation* c) { return has(c); });
  }
  /// Whether only the root's result is used outside the match.
  [[nodiscard]] bool isClosed() const {
    return std::ranges::all_of(others(), [&](const Operation* o) { return encloses(o->output()); });
  }

private:
  const Rewriter* graph_;
  boost::container::small_vector<Operation*, 16> operations_;
};

} // namespace vcost::model::passes
