#include "frontends/onnx/import/order.hpp"

#include "core/text.hpp"
#include "frontends/onnx/shapes/infer.hpp"
#include "vcost/error.hpp"

#include <fmt/core.h>

#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace vcost::model {
namespace {

std::vector<std::string_view> capturesOf(const onnx::NodeProto& node);

// NOLINTNEXTLINE(misc-no-recursion): protobuf bounds the nesting.
void appendCaptures(const onnx::GraphProto& graph, std::vector<std::string_view>& captures) {
  std::unordered_set<std::string_view> known{""};
  for (const onnx::ValueInfoProto& input : graph.input()) {
    known.insert(input.name());
  }
  for (const onnx::TensorProto& weight : graph.initializer()) {
    known.insert(weight.name());
  }
  for (const onnx::SparseTensorProto& weight : graph.sparse_initializer()) {
    known.insert(weight.values().name());
  }
  for (const onnx::NodeProto& node : graph.node()) {
    known.insert(node.output().begin(), node.output().end());
  }
  const auto use = [&](std::string_view name) {
    if (known.insert(name).second) {
      captures.push_back(name);
    }
  };
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& name : node.input()) {
      use(name);
    }
    for (const std::string_view name : capturesOf(node)) {
      use(name);
    }
  }
  for (const onnx::ValueInfoProto& output : graph.output()) {
    use(output.name());
  }
}

// NOLINTNEXTLINE(misc-no-recursion): protobuf bounds the nesting.
std::vector<std::string_view> capturesOf(const onnx::NodeProto& node) {
  std::vector<std::string_view> captures;
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) {
      appendCaptures(attribute.g(), captures);
    }
    for (const onnx::GraphProto& graph : attribute.graphs()) {
      appendCaptures(graph, captures);
    }
  }
  return captures;
}

/// A node on the path of a depth-first search.
struct NodeVisit {
  enum class State : std::uint8_t { Waiting, OnPath, Placed };

  OrderedNode node;
  State state = State::Waiting;
  int usesSeen = 0;

  /// Its inputs, and then its captures.
  std::optional<std::string_view> nextUse() {
    const int inputs = node.stored->input_size();
    const int use = usesSeen++;
    if (use < inputs) {
      return node.stored->input(use);
    }
    const auto capture = static_cast<std::size_t>(use - inputs);
    return capture < node.captures.size() ? std::optional(node.captures[capture]) : std::nullopt;
  }
};

} // namespace

std::vector<OrderedNode> inRunningOrder(const StoredNodes& nodes) {
  using enum NodeVisit::State;
  std::vector<NodeVisit> visits;
  std::unordered_map<std::string_view, std::size_t> producers;
  for (const onnx::NodeProto& node : nodes) {
    for (const std::string& output : node.output()) {
      producers.emplace(output, visits.size());
    }
    std::string name =
        node.name().empty() ? fmt::format("{}_{}", node.op_type(), visits.size()) : node.name();
    visits.push_back({.node = {&node, std::move(name), capturesOf(node)}});
  }
  producers.erase("");

  std::vector<OrderedNode> order;
  std::vector<NodeVisit*> path;
  const auto enter = [&](NodeVisit& visit) {
    if (visit.state == Waiting) {
      visit.state = OnPath;
      path.push_back(&visit);
    }
  };
  for (NodeVisit& start : visits) {
    enter(start);
    while (!path.empty()) {
      NodeVisit& visit = *path.back();
      const std::optional<std::string_view> use = visit.nextUse();
      if (!use) {
        visit.state = Placed;
        order.push_back(std::move(visit.node));
        path.pop_back();
      } else if (const auto producer = producers.find(*use); producer != producers.end()) {
        if (visits[producer->second].state == OnPath) {
          throw Error(ErrorCode::BadInput,
                      fmt::format("{}: the graph has a cycle: {} depends on this node's output",
                                  nodeLabel(visit.node.name, visit.node.stored->op_type()),
                                  inQuotes(*use)));
        }
        enter(visits[producer->second]);
      }
    }
  }
  return order;
}

} // namespace vcost::model
