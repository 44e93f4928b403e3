#pragma once

// A graph as a machine and a schedule see it: what runs, and which memory that touches.

#include "vcost/work/rewriter.hpp"

#include <boost/container/small_vector.hpp>

#include <optional>
#include <vector>

namespace vcost::model {

/// Most tasks have few tensors and sources.
using Few = boost::container::small_vector<std::size_t, 6>;

/// A kernel, an operation outside any that takes time, or an end of a loop.
struct Task {
  Operation* operation = nullptr;
  /// Of a kernel, the member that does most; otherwise `operation`.
  const Operation* main = nullptr;
  /// None if it is unknown, and for the ends of a loop.
  Work work{};
  /// What stays within a kernel is in neither.
  Few reads{};
  Few writes{};
  /// The first pays for it.
  Few sources{};
  Count runs = 1;

  [[nodiscard]] bool isKernel() const { return operation != main; }
  [[nodiscard]] bool beginsLoop() const { return operation->is("loop"); }
  [[nodiscard]] bool endsLoop() const { return operation->is("yield"); }
};

/// It tells of the graph as it was when this was made. Constants and views are no tasks.
class Tasks {
public:
  explicit Tasks(const Rewriter& graph);

  [[nodiscard]] const Rewriter& graph() const { return *graph_; }
  [[nodiscard]] const Tensor& tensor(TensorId id) const { return (*graph_)[id]; }
  [[nodiscard]] const std::vector<Task>& all() const { return all_; }

  /// Works out the steps of a task again, once only the extents of its tensors have changed.
  void redoWork(std::size_t at);

  /// The tensor that owns the memory of this one.
  [[nodiscard]] TensorId rootOf(TensorId id) const { return places_[id].root; }
  /// The position of the last task that writes that memory.
  [[nodiscard]] std::optional<std::size_t> writerOf(TensorId id) const {
    return places_[rootOf(id)].writer;
  }
  /// Whether the graph gives that memory as an output, or keeps it as a state.
  [[nodiscard]] bool isKept(TensorId id) const { return places_[rootOf(id)].isKept; }
  /// Whether a barrier has it stored.
  [[nodiscard]] bool isBarred(TensorId id) const { return places_[rootOf(id)].isBarred; }
  [[nodiscard]] bool isState(TensorId id) const { return tensor(rootOf(id)).state; }
  [[nodiscard]] Element storedType(TensorId id) const { return tensor(rootOf(id)).element; }
  /// Zero if its shape is unknown.
  [[nodiscard]] Count elementsOf(TensorId id) const;
  /// Whether it could hold the numbers of `wide` in fewer bits.
  [[nodiscard]] bool isNarrowerForm(TensorId id, TensorId wide) const;
  /// The bytes that reading a tensor touches: no more than its owner has.
  [[nodiscard]] Count bytesRead(TensorId id) const;

private:
  struct Place {
    TensorId root = 0;
    std::optional<std::size_t> writer{};
    bool isKept = false;
    bool isBarred = false;
  };

  void add(Operation& operation);
  void addMember(const Operation& member, Work work);
  [[nodiscard]] bool isAlwaysWritten(const Task& task, TensorId id) const;
  [[nodiscard]] bool isMadeIn(const Task& kernel, TensorId id) const;
  void storeFor(TensorId read, Task& kernel) const;
  void findWrites();

  const Rewriter* graph_;
  std::vector<Place> places_;
  std::vector<Task> all_;
  std::size_t steps_ = 0;
};

/// The product of the counts of the loops around it.
[[nodiscard]] Count runsOf(const Operation& operation);
/// Whether it has results, and all are known before the network runs.
[[nodiscard]] bool isConstant(const Rewriter& graph, const Operation& operation);
/// Whether the work is only element-wise passes and copies.
[[nodiscard]] bool isPointwise(const Work& work);

} // namespace vcost::model
