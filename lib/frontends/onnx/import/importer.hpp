#pragma once

#include "frontends/onnx/import/budget.hpp"
#include "frontends/onnx/import/dimensions.hpp"
#include "frontends/onnx/import/order.hpp"
#include "frontends/onnx/import/scope.hpp"
#include "work/site/declared.hpp"

#include <array>
#include <span>

namespace vcost::model {

/// Flattens a model into a network, inferring shapes as it goes, since they decide the branches.
/// Errors name the node.
class Importer {
public:
  Importer(const onnx::ModelProto& model, const Bindings& bindings, const Operators& added);

  [[nodiscard]] Network finish() &&;

  // The rest serves the nodes that are replaced by others (inlining.hpp).

  /// The sizes of the network at some point, to which `undo` rolls it back.
  struct Mark {
    std::size_t nodes;
    std::size_t tensors;
    std::size_t warnings;
  };

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const Tensor& tensor(TensorId id) const { return network_.tensors[id]; }
  [[nodiscard]] Mark mark() const;
  [[nodiscard]] std::span<Node> nodesSince(const Mark& mark);
  void undo(const Mark& mark);
  /// Warns once, however often the node is inlined.
  void warn(const std::string& warning);
  /// By the rules that a module has added, or else by ONNX's. Empty if the work is unknown.
  [[nodiscard]] Work workOf(const Node& node) const;
  /// Makes `count` nodes from `mark` on the body of a loop, which yields `next`.
  void enclose(const Mark& mark, std::size_t count, Node loop, TensorIds next);

  /// Inlines a branch or an iteration of a loop, whose nodes get `name` in front of theirs.
  TensorIds addBody(const onnx::GraphProto& body, const TensorIds& arguments,
                    const std::string& name, const NameScope& outer);
  TensorId addTensor(Tensor tensor);
  /// Adds a node with this one result.
  TensorId addWithResult(Node node, Tensor result);
  /// Adds a node with so many results, and infers them.
  std::vector<TensorId> addInferred(Node node, std::size_t results = 1);
  /// Adds a node whose result is another name for `source`.
  TensorId addAlias(Node node, TensorId source);
  /// `source` as a value that only the running network knows, through an Identity if need be.
  TensorId addVarying(TensorId source, const std::string& name);

  /// Adds a node whose result is a list of tensors. The list itself is empty of data.
  TensorId addSequence(Node node, std::vector<TensorId> elements);
  /// Null unless it is such a list.
  [[nodiscard]] const std::vector<TensorId>* sequence(TensorId id) const;

private:
  TensorId define(Tensor tensor, std::string_view name, NameScope& scope);
  template <typename Stored>
  void addWeight(const Stored& stored, std::string_view name, NameScope& scope);
  TensorIds addGraph(const onnx::GraphProto& graph, NameScope& scope);
  void addNodes(const StoredNodes& nodes, NameScope& scope);
  void addNode(const OrderedNode& ordered, NameScope& scope);
  TensorIds addCall(const Node& call, const onnx::FunctionProto& function,
                    const StoredAttributes& arguments, const NameScope& caller);
  void addOperator(Node node, const OrderedNode& ordered, const std::string& whyNotInlined,
                   NameScope& scope);
  [[nodiscard]] bool isKnownBeforeRunning(const Node& node) const;
  void append(Node node);
  void nameResults(const TensorIds& results, const onnx::NodeProto& stored, TensorId firstNew,
                   NameScope& scope);
  void completeFromFile(Tensor& tensor, std::string_view name, const NameScope& scope) const;

  const onnx::ModelProto* model_;
  const Operators* added_;
  BoundDimensions dimensions_;
  /// By domain, name and overload.
  std::map<std::array<std::string_view, 3>, const onnx::FunctionProto*> functions_;
  std::map<const StoredNodes*, std::vector<OrderedNode>> orders_;
  std::map<TensorId, std::vector<TensorId>> sequences_;
  /// The weights of subgraphs, by where the file stores them.
  std::map<const void*, TensorId> weights_;
  ImportBudget budget_;
  Network network_;
};

} // namespace vcost::model
