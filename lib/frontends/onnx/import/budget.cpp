#include "frontends/onnx/import/budget.hpp"

#include "frontends/onnx/shapes/folding.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

constexpr std::uint64_t kMostImportBytes = 1U << 29U;
/// Of a name in a scope, an operand or an attribute.
constexpr std::uint64_t kEntryBytes = 32;

template <typename Held> std::uint64_t heldBytes(const Held& held) {
  if constexpr (requires { held.size(); }) {
    return held.size() * sizeof(held[0]);
  } else {
    return 0;
  }
}

std::uint64_t valuesIn(const Tensor& tensor) {
  return (tensor.integers ? tensor.integers->size() : 0) +
         (tensor.reals ? tensor.reals->size() : 0);
}

std::uint64_t rankOf(const Tensor& tensor) { return tensor.shape ? tensor.shape->size() : 0; }

std::uint64_t tensorBytes(const Tensor& tensor) {
  return sizeof(Tensor) + tensor.name.size() + tensor.whyUnknown.size() +
         8 * (rankOf(tensor) + valuesIn(tensor));
}

} // namespace

void checkNodeCount(std::size_t nodesAndWeights) {
  constexpr std::size_t kMostNodes = 500'000;
  if (nodesAndWeights > kMostNodes) {
    throw Error(ErrorCode::Limit,
                fmt::format("the network has more than {} nodes and weights", kMostNodes));
  }
}

void checkNesting(std::size_t depth) {
  constexpr std::size_t kDeepest = 32;
  if (depth > kDeepest) {
    throw Error(ErrorCode::Limit,
                fmt::format("functions, branches and loops nest more than {} deep", kDeepest));
  }
}

void ImportBudget::addWeight(const Tensor& weight) {
  checkNodeCount(++nodes_);
  spend(tensorBytes(weight));
}

void ImportBudget::addNode(const Node& node, const onnx::NodeProto& stored) {
  checkNodeCount(++nodes_);
  const Count entries = Count(stored.input_size()) + stored.output_size() + stored.attribute_size();
  spend(node.name.size() + node.op.size() + kEntryBytes * entries.value());
}

void ImportBudget::addScope(const NameScope& scope) {
  spend(kEntryBytes * (scope.opsets.size() + scope.arguments.size() + scope.values.size() +
                       scope.declared.size()));
}

void ImportBudget::addSequence(std::size_t elements) { spend(elements * sizeof(TensorId)); }

/// The time of folding is charged as bytes: one for each axis of each element that it visits.
void ImportBudget::addOperator(const Node& node, const std::vector<Tensor>& tensors) {
  for (const auto& [name, value] : node.attributes) {
    spend(name.size() + std::visit([](const auto& held) { return heldBytes(held); }, value));
  }
  for (const std::optional<TensorId>& id : node.inputs) {
    spend(kEntryBytes + (id ? valuesIn(tensors[*id]) * rankOf(tensors[*id]) : 0));
  }
  for (const std::optional<TensorId>& id : node.outputs) {
    if (id) {
      const Tensor& result = tensors[*id];
      const Count folded =
          (result.constant || shapes::hasElements(result)) && shapes::foldable(result)
              ? result.elements()
              : 0;
      spend(tensorBytes(result) + (folded * rankOf(result) * node.inputs.size()).value());
    }
  }
}

void ImportBudget::spend(std::uint64_t bytes) {
  bytes_ += bytes;
  if (bytes_ > kMostImportBytes) {
    throw Error(ErrorCode::Limit,
                fmt::format("with its functions inlined and its constants folded, the network "
                            "takes more than {} MiB; bind shorter dimensions, or export a part",
                            kMostImportBytes >> 20U));
  }
}

} // namespace vcost::model
