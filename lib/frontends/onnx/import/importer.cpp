// The walk through the graphs and functions of a model.

#include "frontends/onnx/import/importer.hpp"

#include "core/text.hpp"
#include "frontends/onnx/import/inlining.hpp"
#include "frontends/onnx/import/tensors.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "vcost/error.hpp"
#include "work/attributes.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

/// The scope of what replaces a call, an If or a loop.
NameScope scopeReplacing(const std::string& name, const NameScope& caller) {
  std::size_t depth = 0;
  for (const NameScope* scope = &caller; scope != nullptr; scope = scope->caller) {
    ++depth;
  }
  checkNesting(depth);
  return {.caller = &caller, .prefix = name + "/", .opsets = caller.opsets};
}

/// Runtimes accept a window so much larger than its input that it gives nothing.
bool poolsToNothing(const Node& node, const Network& network) {
  const shapes::Inputs op(node, network.tensors);
  const std::optional<TensorId> result = node.outputs.front();
  return op.has("kernel_shape") && op.has(0) && op.input(0).shape && op.input(0).elements() != 0 &&
         result && network.tensors[*result].shape && network.tensors[*result].elements() == 0;
}

} // namespace

Importer::Importer(const onnx::ModelProto& model, const Bindings& bindings, const Operators& added)
    : model_(&model), added_(&added), dimensions_(model.graph(), bindings) {
  for (const onnx::FunctionProto& function : model.functions()) {
    functions_[{plainDomain(function.domain()), function.name(), function.overload()}] = &function;
  }
}

Network Importer::finish() && {
  NameScope scope;
  scope.importOpsets(model_->opset_import());
  for (const Tensor& input : dimensions_.inputs()) {
    network_.inputs.push_back(define(input, input.name, scope));
  }
  for (const std::optional<TensorId> output : addGraph(model_->graph(), scope)) {
    network_.outputs.push_back(output.value_or(0));
    if (const auto* elements = sequence(output.value_or(0))) {
      network_.outputs.insert(network_.outputs.end(), elements->begin(), elements->end());
    }
  }
  return std::move(network_);
}

TensorId Importer::define(Tensor tensor, std::string_view name, NameScope& scope) {
  scope.define(name, network_.tensors.size());
  tensor.name = scope.prefix + std::string(name);
  return addTensor(std::move(tensor));
}

template <typename Stored>
void Importer::addWeight(const Stored& stored, std::string_view name, NameScope& scope) {
  try {
    // The iterations of an unrolled loop share the weights of its body.
    if (const auto known = weights_.find(&stored); known != weights_.end()) {
      scope.define(name, known->second);
      return;
    }
    const TensorId id = define(readTensor(stored), name, scope);
    budget_.addWeight(tensor(id));
    if (scope.outer != nullptr) {
      weights_.emplace(&stored, id);
    }
  } catch (const Error& error) {
    throw error.within(fmt::format("the weight {}", inQuotes(name)));
  }
}

TensorIds Importer::addGraph(const onnx::GraphProto& graph, NameScope& scope) {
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
  TensorIds outputs;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    if (!outputs.emplace_back(scope.valueOf(output.name()))) {
      throw Error(ErrorCode::BadInput, "an output of the graph names no tensor");
    }
  }
  return outputs;
}

TensorIds Importer::addBody(const onnx::GraphProto& body, const TensorIds& arguments,
                            const std::string& name, const NameScope& outer) {
  if (std::ssize(arguments) > body.input_size()) {
    throw Error(ErrorCode::BadInput, fmt::format("its body is given {} inputs, but takes {}",
                                                 arguments.size(), body.input_size()));
  }
  NameScope scope = scopeReplacing(name, outer);
  scope.outer = &outer;
  scope.arguments = outer.arguments;
  for (int index = 0; const std::optional<TensorId> argument : arguments) {
    scope.define(body.input(index++).name(), argument);
  }
  return addGraph(body, scope);
}

void Importer::addNodes(const StoredNodes& nodes, NameScope& scope) {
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

void Importer::addNode(const OrderedNode& ordered, NameScope& scope) {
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
  const Mark start = mark();
  // A module that knows the operator takes the place of the file's function for it.
  const auto function = functions_.find({domain, stored.op_type(), stored.overload()});
  const auto own = added_->find(node.op);
  if (function != functions_.end() && (own == added_->end() || !own->second.shapes)) {
    nameResults(addCall(node, *function->second, attributes, scope), stored, start.tensors, scope);
    return;
  }
  if (node.op == "Constant") {
    requireOfNode(node.inputs.empty() && stored.output_size() == 1,
                  "it must have no input and one output");
    node.outputs.emplace_back(define(readConstant(attributes), stored.output(0), scope));
    append(std::move(node));
    return;
  }
  readAttributes(attributes, node);
  std::string whyNotInlined;
  try {
    if (const auto results = inlined({*this, node, ordered, attributes, scope})) {
      nameResults(*results, stored, start.tensors, scope);
      return;
    }
  } catch (const shapes::Undetermined& undetermined) {
    undo(start);
    whyNotInlined = undetermined.why.empty() ? "it cannot be inlined" : undetermined.why;
  }
  addOperator(std::move(node), ordered, whyNotInlined, scope);
}

TensorIds Importer::addCall(const Node& call, const onnx::FunctionProto& function,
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
  NameScope scope = scopeReplacing(call.name, caller);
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
  TensorIds results;
  for (const std::string& output : function.output()) {
    results.push_back(scope.valueOf(output));
  }
  return results;
}

/// `whyNotInlined` is empty unless the node is control flow that could not be inlined.
void Importer::addOperator(Node node, const OrderedNode& ordered, const std::string& whyNotInlined,
                           NameScope& scope) {
  // What a subgraph reads must stay live until its node has run.
  for (const std::string_view captured : ordered.captures) {
    node.inputs.push_back(scope.valueOf(captured));
  }
  const auto& names = ordered.stored->output();
  const Tensor blank{.name = {}, .constant = whyNotInlined.empty() && isKnownBeforeRunning(node)};
  for (const std::string& name : names) {
    node.outputs.push_back(name.empty() ? std::nullopt : std::optional(define(blank, name, scope)));
  }
  if (whyNotInlined.empty()) {
    inferShapes(node, network_, *added_);
  }
  for (std::size_t i = 0; const std::string& name : names) {
    if (const std::optional<TensorId> id = node.outputs[i++]) {
      completeFromFile(network_.tensors[*id], name, scope);
      network_.tensors[*id].whyUnknown += whyNotInlined;
    }
  }
  if (poolsToNothing(node, network_)) {
    warn(nodeLabel(ordered.name, node.op) +
         " has a window larger than its input, so its result is empty");
  }
  append(std::move(node));
}

/// Gives the results of what replaces a node the names that the node has for them.
void Importer::nameResults(const TensorIds& results, const onnx::NodeProto& stored,
                           TensorId firstNew, NameScope& scope) {
  if (stored.output_size() > std::ssize(results)) {
    throw Error(ErrorCode::BadInput, fmt::format("it has {} outputs, but its body gives {}",
                                                 stored.output_size(), results.size()));
  }
  for (std::size_t i = 0; const std::string& name : stored.output()) {
    const std::optional<TensorId> id = results[i++];
    scope.define(name, id);
    if (id && *id >= firstNew && !name.empty()) {
      network_.tensors[*id].name = scope.prefix + name;
      completeFromFile(network_.tensors[*id], name, scope);
    }
  }
}

/// What the file declares counts only where inference has no answer: it is often stale.
void Importer::completeFromFile(Tensor& tensor, std::string_view name,
                                const NameScope& scope) const {
  const auto declared = scope.declared.find(name);
  if (declared != scope.declared.end() && !tensor.shape) {
    takeDeclaredType(*declared->second, tensor);
    tensor.shape = dimensions_.shapeOf(*declared->second);
    if (tensor.shape) {
      tensor.whyUnknown.clear();
    }
  }
  if (tensor.shape) {
    checkShapeLimits(*tensor.shape);
  }
}

} // namespace vcost::model
