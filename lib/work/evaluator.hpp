#pragma once

// Single elements of a graph's tensors, by the rules of its operations.

#include "vcost/work/rewriter.hpp"

#include <limits>
#include <map>

namespace vcost::model {

/// An element that only running would tell.
inline constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

/// Whether adding this to a score leaves its softmax zero.
[[nodiscard]] constexpr bool hidesScore(double addend) { return addend <= -1000; }

/// The one element of a constant, if it is known.
[[nodiscard]] std::optional<double> scalarIn(const Rewriter& graph, TensorId id);

/// An input of integers or booleans is taken to be all ones, as a mask with no padding is.
class Evaluator {
public:
  explicit Evaluator(const Rewriter& graph) : graph_(&graph) {}

  /// Takes every element of a tensor to be `value`, in place of any earlier assumption. Only what
  /// is computed before it keeps its remembered elements.
  void assume(TensorId id, double value);
  /// By row-major position.
  [[nodiscard]] double at(TensorId id, std::uint64_t position);

private:
  const Rewriter* graph_;
  std::optional<TensorId> assumed_;
  double assumedValue_ = 0;
  /// Those that do not follow from the assumption, and those that do.
  std::map<std::pair<TensorId, std::uint64_t>, double> lasting_;
  std::map<std::pair<TensorId, std::uint64_t>, double> assuming_;
  std::size_t assumptionsUsed_ = 0;
  std::size_t depth_ = 0;
};

} // namespace vcost::model
