#pragma once

#include "frontends/onnx/import/scope.hpp"

#include <cstdint>
#include <vector>

namespace vcost::model {

/// These throw Limit for more than a network may have.
void checkNodeCount(std::size_t nodesAndWeights);
void checkNesting(std::size_t depth);

/// Bounds the memory and the time that an import takes. A small file can stand for a vast network,
/// through functions that call each other twice or constants that are long once folded. Each
/// function throws Limit when the budget is spent.
class ImportBudget {
public:
  void addWeight(const Tensor& weight);
  /// Any node, before it is inlined or inferred.
  void addNode(const Node& node, const onnx::NodeProto& stored);
  /// That of a graph, a call or a branch, before its nodes.
  void addScope(const NameScope& scope);
  void addSequence(std::size_t elements);
  /// What a node that stays in the network holds, and what folding it took.
  void addOperator(const Node& node, const std::vector<Tensor>& tensors);

private:
  void spend(std::uint64_t bytes);

  std::uint64_t nodes_ = 0;
  std::uint64_t bytes_ = 0;
};

} // namespace vcost::model
