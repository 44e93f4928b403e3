#include "frontends/onnx/import/importer.hpp"

#include "core/text.hpp"
#include "frontends/onnx/import/branches.hpp"
#include "frontends/onnx/import/budget.hpp"
#include "frontends/onnx/import/dimensions.hpp"
#include "frontends/onnx/import/order.hpp"
#include "frontends/onnx/import/scope.hpp"
#include "frontends/onnx/import/tensors.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace vcost::model {
namespace {

bool isKnownBeforeRunning(const Node& node, const std::vector<Tensor>& tensors) {
  constexpr std::array<std::string_view, 5> kNeverConstant{"Bernoulli", "Multinomial", "If", "Loop",
                                                           "Scan"};
  if (node.inputs.empty() || node.op.starts_with("Random") ||
      std::ranges::count(kNeverConstant, node.op) != 0) {
    return false;
  }
  const bool needsOnlyShape = node.op == "Shape" || node.op == "Size";
  return std::ranges::all_of(node.inputs, [&](const std::optional<TensorId>& input) {
    return !input || tensors[*input].constant || (needsOnlyShape && tensors[*input].shape);
  });
}

/// The scope of what replaces `node`, a call or an If.
NameScope scopeReplacing(const Node& node, const NameScope& caller) {
  std::size_t depth = 0;
  for (const NameScope* scope = &caller; scope != nullptr; scope = scope->caller) {
    ++depth;
  }
  checkNesting(depth);
  return {.caller = &caller, .prefix = node.name + "/", .opsets = caller.opsets};
}

// NOLINTBEGIN(misc-no-recursion): checkNesting bounds it.

/// Flattens a model into a network, inferring shapes as it goes, since they decide the branches.
class OnnxImporter {
public:
  OnnxImporter(const onnx::ModelProto& model, const Bindings& bindings)
      : model_(model), dimensions_(model.graph(), bindings) {
    for (const onnx::FunctionProto& function : model.functions()) {
      functions_[{plainDomain(function.domain()), function.name(), function.overload()}] =
          &function;
    }
  }

  Network network() && {
    NameScope scope;
    scope.importOpsets(model_.opset_import());
    for (const Tensor& input : dimensions_.inputs()) {
      network_.inputs.push_back(addTensor(input, input.name, scope));
    }
    network_.outputs = addGraph(model_.graph(), scope);
    return std::move(network_);
  }

private:
  using Results = std::vector<std::optional<TensorId>>;

  /// One output of an If whose condition depends on data.
  struct Selection {
    TensorId ifTrue;
    TensorId ifFalse;
    Tensor result;
  };

  TensorId addTensor(Tensor tensor, std::string_view name, NameScope& scope) {
    const TensorId id = network_.tensors.size();
    scope.define(name, id);
    tensor.name = scope.prefix + std::string(name);
    network_.tensors.push_back(std::move(tensor));
    return id;
  }

  template <typename Stored>
  void addWeight(const Stored& stored, std::string_view name, NameScope& scope) {
    try {
      const TensorId id = addTensor(readTensor(stored), name, scope);
      budget_.addWeight(network_.tensors[id]);
    } catch (const Error& error) {
      throw error.within(fmt::format("the weight {}", inQuotes(name)));
    }
  }

  std::vector<TensorId> addGraph(const onnx::GraphProto& graph, NameScope& scope) {
    scope.declare(graph.output());
    scope.declare(graph.value_info());
    budget_.addScope(scope);
    for (const onnx::TensorProto& weight : graph.initializer()) {
      addWeight(weight, weight.name(), scope);
    }
    for (const onnx::SparseTensorProto& weight : graph.sparse_initializer()) {
      addWeight(weight, weight.values().name(), scope);
    }
    addNodes(graph.node(), scope);
    std::vector<TensorId> outputs;
    for (const onnx::ValueInfoProto& output : graph.output()) {
      const std::optional<TensorId> id = scope.valueOf(output.name());
      if (!id) {
        throw Error(ErrorCode::BadInput, "an output of the graph names no tensor");
      }
      outputs.push_back(*id);
    }
    return outputs;
  }

  void addNodes(const StoredNodes& nodes, NameScope& scope) {
    auto order = orders_.find(&nodes);
    if (order == orders_.end()) {
      order = orders_.emplace(&nodes, inRunningOrder(nodes)).first;
    }
    for (const OrderedNode& node : order->second) {
      try {
        addNode(node, scope);
      } catch (const Error& error) {
        throw error.within(nodeLabel(node.name, node.stored->op_type()));
      }
    }
  }

  void addNode(const OrderedNode& ordered, NameScope& scope) {
    const onnx::NodeProto& stored = *ordered.stored;
    if (stored.op_type().empty() || stored.output().empty()) {
      throw Error(ErrorCode::BadInput, "a node must have an operator and an output");
    }
    const std::string_view domain = plainDomain(stored.domain());
    Node node{.name = scope.prefix + ordered.name,
              .op = domain.empty() ? stored.op_type() : stored.domain() + "." + stored.op_type(),
              .opset = scope.opsetOf(domain)};
    budget_.addNode(node, stored);
    for (const std::string& input : stored.input()) {
      node.inputs.push_back(scope.valueOf(input));
    }
    const StoredAttributes attributes = scope.attributesOf(stored);

    const TensorId firstNew = network_.tensors.size();
    const auto function = functions_.find({domain, stored.op_type(), stored.overload()});
    if (function != functions_.end()) {
      nameResults(addCall(node, *function->second, attributes, scope), stored, firstNew, scope);
    } else if (node.op == "If") {
      addIf(std::move(node), ordered, attributes, scope);
    } else {
      addOperator(std::move(node), ordered, attributes, scope);
    }
  }

  Results addCall(const Node& call, const onnx::FunctionProto& function,
                  const StoredAttributes& arguments, const NameScope& caller) {
    for (const NameScope* scope = &caller; scope != nullptr; scope = scope->caller) {
      if (scope->function == &function) {
        throw Error(ErrorCode::BadInput, "the function calls itself");
      }
    }
    if (std::ssize(call.inputs) > function.input_size()) {
      throw Error(ErrorCode::BadInput, fmt::format("it has {} inputs, but the function takes {}",
                                                   call.inputs.size(), function.input_size()));
    }
    NameScope scope = scopeReplacing(call, caller);
    scope.function = &function;
    scope.importOpsets(function.opset_import());
    scope.declare(function.value_info());
    scope.arguments = arguments;
    for (const onnx::AttributeProto& fallback : function.attribute_proto()) {
      scope.arguments.emplace(fallback.name(), &fallback);
    }
    for (std::size_t i = 0; const std::string& input : function.input()) {
      scope.define(input, i < call.inputs.size() ? call.inputs[i] : std::nullopt);
      ++i;
    }
    budget_.addScope(scope);
    addNodes(function.node(), scope);
    Results results;
    for (const std::string& output : function.output()) {
      results.push_back(scope.valueOf(output));
    }
    return results;
  }

  void addIf(Node node, const OrderedNode& ordered, const StoredAttributes& attributes,
             NameScope& scope) {
    const IfBranches branches = branchesOf(node, attributes, network_.tensors);
    const TensorId firstNew = network_.tensors.size();
    if (branches.condition) {
      const onnx::GraphProto& taken = *branches.condition ? branches.ifTrue : branches.ifFalse;
      nameResults(addBranch(node, taken, scope), *ordered.stored, firstNew, scope);
      return;
    }

    const std::size_t firstNode = network_.nodes.size();
    const std::vector<Selection> selections = addBothBranches(node, branches, scope);
    if (std::ssize(selections) == ordered.stored->output_size() &&
        computeNothing(std::span(network_.nodes).subspan(firstNode), network_.tensors)) {
      Results results;
      for (const Selection& selection : selections) {
        results.emplace_back(network_.tensors.size());
        network_.tensors.push_back(selection.result);
        network_.nodes.push_back({.name = node.name,
                                  .op = "Where",
                                  .opset = node.opset,
                                  .inputs = {node.inputs[0], selection.ifTrue, selection.ifFalse},
                                  .outputs = {results.back()}});
      }
      nameResults(results, *ordered.stored, firstNew, scope);
      return;
    }

    // Which branch runs is not known, so only the shapes that they agree on are kept.
    network_.nodes.resize(firstNode);
    network_.tensors.resize(firstNew);
    addOperator(std::move(node), ordered, attributes, scope);
    const Results& outputs = network_.nodes.back().outputs;
    for (std::size_t i = 0; i < std::min(outputs.size(), selections.size()); ++i) {
      if (const std::optional<TensorId> id = outputs[i]) {
        Tensor result = selections[i].result;
        result.name = network_.tensors[*id].name;
        network_.tensors[*id] = std::move(result);
      }
    }
  }

  /// None unless the branches' results have the same shapes.
  std::vector<Selection> addBothBranches(const Node& node, const IfBranches& branches,
                                         const NameScope& scope) {
    Results ifTrue;
    Results ifFalse;
    try {
      ifTrue = addBranch(node, branches.ifTrue, scope);
      ifFalse = addBranch(node, branches.ifFalse, scope);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::BadInput) {
        throw;
      }
      return {}; // A branch need not suit shapes for which it never runs.
    }
    std::vector<Selection> selections;
    for (std::size_t i = 0; i < std::min(ifTrue.size(), ifFalse.size()); ++i) {
      const std::optional<TensorId> first = ifTrue[i];
      const std::optional<TensorId> second = ifFalse[i];
      if (!first || !second) {
        return {};
      }
      const Tensor& like = network_.tensors[*first];
      if (!like.shape || like.shape != network_.tensors[*second].shape) {
        return {};
      }
      selections.push_back({*first, *second, {.name = {}, .shape = like.shape}});
      copyElementType(like, selections.back().result);
    }
    return selections;
  }

  Results addBranch(const Node& node, const onnx::GraphProto& branch, const NameScope& outer) {
    NameScope scope = scopeReplacing(node, outer);
    scope.outer = &outer;
    scope.arguments = outer.arguments;
    const std::vector<TensorId> outputs = addGraph(branch, scope);
    return {outputs.begin(), outputs.end()};
  }

  /// Gives the results of a call or a branch the names that its node has for them.
  void nameResults(const Results& results, const onnx::NodeProto& stored, TensorId firstNew,
                   NameScope& scope) {
    if (stored.output_size() > std::ssize(results)) {
      throw Error(ErrorCode::BadInput, fmt::format("it has {} outputs, but its body gives {}",
                                                   stored.output_size(), results.size()));
    }
    for (std::size_t i = 0; const std::string& name : stored.output()) {
      const std::optional<TensorId> id = results[i++];
      scope.define(name, id);
      if (id && *id >= firstNew && !name.empty()) {
        network_.tensors[*id].name = scope.prefix + name;
        completeFromFile(network_.tensors[*id], name, Inferred::Yes, scope);
      }
    }
  }

  void addOperator(Node node, const OrderedNode& ordered, const StoredAttributes& attributes,
                   NameScope& scope) {
    const auto& names = ordered.stored->output();
    if (node.op == "Constant") {
      if (!node.inputs.empty() || names.size() != 1) {
        throw Error(ErrorCode::BadInput, "it must have no input and one output");
      }
      node.outputs.emplace_back(addTensor(readConstant(attributes), names[0], scope));
      budget_.addOperator(node, network_.tensors);
      network_.nodes.push_back(std::move(node));
      return;
    }
    // What a subgraph reads must stay live until its node has run.
    for (const std::string_view captured : ordered.captures) {
      node.inputs.push_back(scope.valueOf(captured));
    }
    readAttributes(attributes, node);
    const Tensor blank{.name = {}, .constant = isKnownBeforeRunning(node, network_.tensors)};
    for (const std::string& name : names) {
      node.outputs.push_back(name.empty() ? std::nullopt
                                          : std::optional(addTensor(blank, name, scope)));
    }
    const Inferred inferred = inferShapes(node, network_.tensors);
    for (std::size_t i = 0; const std::string& name : names) {
      if (const std::optional<TensorId> id = node.outputs[i++]) {
        completeFromFile(network_.tensors[*id], name, inferred, scope);
      }
    }
    budget_.addOperator(node, network_.tensors);
    network_.nodes.push_back(std::move(node));
  }

  /// What the file declares counts only where inference has no answer: it is often stale.
  void completeFromFile(Tensor& tensor, std::string_view name, Inferred inferred,
                        const NameScope& scope) const {
    const auto declared = scope.declared.find(name);
    if (declared != scope.declared.end() && (inferred != Inferred::Yes || !tensor.shape)) {
      takeDeclaredType(*declared->second, tensor);
      tensor.shape = dimensions_.shapeOf(*declared->second);
    }
    if (tensor.shape) {
      checkShapeLimits(*tensor.shape);
    }
  }

  const onnx::ModelProto& model_;
  BoundDimensions dimensions_;
  /// By domain, name and overload.
  std::map<std::array<std::string_view, 3>, const onnx::FunctionProto*> functions_;
  std::map<const StoredNodes*, std::vector<OrderedNode>> orders_;
  ImportBudget budget_;
  Network network_;
};

// NOLINTEND(misc-no-recursion)

} // namespace

Network importModel(const onnx::ModelProto& model, const Bindings& bindings) {
  return OnnxImporter(model, bindings).network();
}

} // namespace vcost::model
