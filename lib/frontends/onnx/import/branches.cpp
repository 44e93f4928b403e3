// An If becomes the branch that runs or, if the data decides, the costlier one.

#include "frontends/onnx/import/inlining.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "vcost/error.hpp"
#include "work/steps.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

/// Ordered by multiply-accumulates, and then by bytes.
struct BranchWeight {
  Count macs = 0;
  Count bytes = 0;

  friend auto operator<=>(const BranchWeight&, const BranchWeight&) = default;
};

BranchWeight weightOf(const Node& node, const Importer& importer) {
  bool runs = false;
  Count bytes;
  for (const auto* ids : {&node.inputs, &node.outputs}) {
    for (const std::optional<TensorId> id : *ids) {
      if (id) {
        const Tensor& tensor = importer.tensor(*id);
        runs = runs || (ids == &node.outputs && !tensor.constant && tensor.bytes() != 0);
        bytes += tensor.bytes();
      }
    }
  }
  const Work work = runs ? importer.workOf(node) : Work{work::View{}};
  return {macsOf(work), isOnly<work::View>(work) ? 0 : bytes};
}

BranchWeight weightOf(std::span<const Node> nodes, const Importer& importer) {
  BranchWeight total;
  for (const Node& node : nodes) {
    const bool isLoop = node.op == "loop";
    const BranchWeight once = isLoop ? weightOf(node.body, importer) : weightOf(node, importer);
    const Count times = isLoop ? node.integer("count", 1) : 1;
    total = {total.macs + times * once.macs, total.bytes + times * once.bytes};
  }
  return total;
}

struct Branch {
  std::string_view name;
  Importer::Mark start;
  std::size_t nodes = 0;
  TensorIds results{};
  /// A branch need not suit shapes for which it never runs.
  std::optional<Error> failure{};

  [[nodiscard]] BranchWeight weightIn(Importer& importer) const {
    return weightOf(importer.nodesSince(start).first(nodes), importer);
  }
};

Branch addBranch(const Inlining& at, std::string_view name, const onnx::GraphProto& graph) {
  Branch branch{.name = name, .start = at.importer.mark()};
  try {
    branch.results =
        at.importer.addBody(graph, {}, fmt::format("{}/{}", at.node.name, name), at.scope);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::BadInput) {
      throw;
    }
    at.importer.undo(branch.start);
    branch.failure = error;
  }
  branch.nodes = at.importer.nodesSince(branch.start).size();
  return branch;
}

/// Whether the branch for true is the one to cost, when the data decides.
bool guessCondition(const Inlining& at, const Branch& ifTrue, const Branch& ifFalse) {
  if (ifTrue.failure && ifFalse.failure) {
    throw shapes::Undetermined{fmt::format("neither branch of {} suits its inputs: {}", at.label(),
                                           ifTrue.failure->what())};
  }
  const bool bothSuit = !ifTrue.failure && !ifFalse.failure;
  const bool guess =
      bothSuit ? ifTrue.weightIn(at.importer) >= ifFalse.weightIn(at.importer) : !ifTrue.failure;
  at.importer.warn(fmt::format("{} is costed as its '{}' branch, {}, since {}", at.label(),
                               (guess ? ifTrue : ifFalse).name,
                               bothSuit ? "the costlier" : "the only one that suits these shapes",
                               whyNoElements(at.inputs().input(0))));
  return guess;
}

} // namespace

TensorIds inlineIf(const Inlining& at) {
  const onnx::GraphProto& thenGraph = at.graph("then_branch");
  const onnx::GraphProto& elseGraph = at.graph("else_branch");
  requireOfNode(at.node.inputs.size() == 1, "it must have one input, the condition");
  const std::optional<bool> condition = truthOf(at.inputs().input(0));
  if (condition && at.inputs().input(0).constant) {
    return at.importer.addBody(*condition ? thenGraph : elseGraph, {}, at.node.name, at.scope);
  }

  // The other branch stays, though it never runs, since its weights take memory.
  const Branch ifTrue = addBranch(at, "then", thenGraph);
  const Branch ifFalse = addBranch(at, "else", elseGraph);
  const bool takesThen = condition ? *condition : guessCondition(at, ifTrue, ifFalse);
  const Branch& taken = takesThen ? ifTrue : ifFalse;
  if (taken.failure) {
    throw Error(*taken.failure);
  }
  const Branch& other = takesThen ? ifFalse : ifTrue;
  at.importer.enclose(other.start, other.nodes,
                      {.name = {}, .op = "loop", .attributes = {{"count", 0}}}, {});
  TensorIds results = taken.results;
  for (std::size_t index = 0; index != results.size() && !condition; ++index) {
    results[index] = at.importer.addVarying(results[index].value_or(0),
                                            fmt::format("{}/result_{}", at.node.name, index));
  }
  return at.withNodeKept(results);
}

} // namespace vcost::model
