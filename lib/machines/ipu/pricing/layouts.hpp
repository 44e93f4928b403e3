#pragma once

// Which data is already on the tiles that need it.

#include "work/tasks.hpp"

#include <set>

namespace vcost::model {

/// A layout is a tensor's mapping to tiles. Products of one shape give their results the same
/// layout. The result of an element-wise task, a softmax or a normalisation has that of its first
/// operand. An input or a constant gets the one that its first consumer wants.
struct Layouts {
  /// The element-wise tasks whose operands all have one layout.
  std::set<const Task*> inPlace{};
  /// The products that must first cut their operand into groups of channels, because no product
  /// made it, or because it is converted to f8.
  std::set<const Task*> regrouping{};
  /// The softmaxes and normalisations that read an input, whose rows are contiguous. All others
  /// find their rows in groups of channels.
  std::set<const Task*> onInputs{};
  /// The products whose shape recurs. They share one copy of their code, which has its operands and
  /// its result at fixed addresses.
  std::set<const Task*> outlined{};
};

[[nodiscard]] Layouts layoutsIn(const Tasks& tasks);

/// The part of a matmul's exchange that brings each tile its weights.
[[nodiscard]] Count cyclesToFetchWeights(const planner::Plan& plan, const IpuTarget& ipu);

} // namespace vcost::model
