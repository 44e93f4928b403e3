#pragma once

// Which data is already on the tiles that need it.

#include "work/tasks.hpp"

#include <set>

namespace vcost::model {

/// Products of one shape leave their results spread over the tiles alike, and an element-wise task,
/// a softmax or a normalisation leaves its own like its first operand. An input or a constant is
/// put where its first reader wants it.
struct Layouts {
  /// The element-wise tasks whose operands lie alike.
  std::set<const Task*> inPlace{};
  /// The products that must first cut their operand into groups of channels, since it does not come
  /// from another product, or is to be narrower than that left it.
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
