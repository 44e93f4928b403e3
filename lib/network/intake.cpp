#include "network/intake.hpp"

#include "core/text.hpp"
#include "network/layers.hpp"
#include "vcost/error.hpp"
#include "work/decompose.hpp"
#include "work/tasks.hpp"

#include <algorithm>

namespace vcost::model {
namespace {

/// Where a node stands.
struct Nesting {
  Operation* parent = nullptr;
  /// Set in the body of a layer.
  std::optional<std::size_t> source{};
  /// From the named loops around it.
  std::string prefix{};
  std::string pattern{};
};

Nesting inLoop(Nesting nesting, const Node& loop) {
  if (!loop.name.empty()) {
    nesting.pattern += loop.name + ".*/";
    nesting.prefix += iterationsName(loop, loop.integer("first", 0), loop.integer("count", 1));
  }
  return nesting;
}

class Intake {
public:
  Intake(const RuleBook& rules, Rewriter& graph) : rules_(&rules), graph_(&graph) {}

  std::vector<Layer> take(const Network& network) && {
    layers_.reserve(network.nodes.size());
    addAll(network.nodes, {});
    graph_->commit();
    decomposeAll(*graph_);
    countMacs();
    return std::move(layers_);
  }

private:
  void addAll(const std::vector<Node>& nodes, const Nesting& nesting) {
    for (const Node& node : nodes) {
      const bool isStructure = node.is("loop") || node.is("kernel") || node.is("yield");
      if (!isStructure && node.body.empty()) {
        add(node, nesting, sourceOf(node, nesting));
        continue;
      }
      Nesting inner = node.is("loop") ? inLoop(nesting, node) : nesting;
      if (isStructure) {
        inner.parent = &insert(node, nullptr, nesting);
      } else {
        inner.source = sourceOf(node, nesting);
      }
      addAll(node.body, inner);
    }
  }

  std::size_t sourceOf(const Node& node, const Nesting& nesting) {
    if (nesting.source) {
      return *nesting.source;
    }
    Layer& layer = layers_.emplace_back();
    layer.name.append(nesting.prefix).append(node.name);
    layer.op = node.op;
    layer.status = Layer::Status::Free;
    if (!nesting.pattern.empty()) {
      layer.pattern = nesting.pattern + node.name;
    }
    return layers_.size() - 1;
  }

  Operation& insert(const Node& node, const Operator* rules, const Nesting& nesting) {
    Operation& added = graph_->insert(
        {node.name, node.op, node.opset, node.inputs, node.outputs, node.attributes}, rules);
    added.parent = nesting.parent;
    return added;
  }

  template <typename Test> [[nodiscard]] bool allResults(const Node& node, const Test& test) const {
    return std::ranges::any_of(node.outputs, &std::optional<TensorId>::has_value) &&
           std::ranges::all_of(node.outputs, [&](std::optional<TensorId> id) {
             return !id || test((*graph_)[*id]);
           });
  }

  void add(const Node& node, const Nesting& nesting, std::size_t source) {
    Layer& layer = layers_[source];
    const auto first = std::ranges::find_if(node.outputs, &std::optional<TensorId>::has_value);
    layer.outputShape =
        first == node.outputs.end() ? std::nullopt : (*graph_)[first->value_or(0)].shape;
    const auto isFolded = [](const Tensor& t) { return t.constant && t.shape && t.integers; };
    if (allResults(node, [](const Tensor& t) { return t.shape && t.elements() == 0; })) {
      layer.plan = allResults(node, [](auto& t) { return t.constant; }) ? "a constant"
                                                                        : "its result is empty";
      for (const std::optional<TensorId> id : node.outputs) {
        graph_->edit(id.value_or(first->value_or(0))).constant = true;
      }
    } else if (allResults(node, isFolded) ||
               (node.is("Constant") && allResults(node, [](auto& t) { return t.constant; }))) {
      layer.plan = "a constant";
    } else {
      insert(node, rules_->find(node.op), nesting).sources = {source};
    }
  }

  void countMacs() {
    for (const Operation* operation : graph_->operations()) {
      if (operation->rules == nullptr) {
        continue;
      }
      Layer& layer = layers_[operation->sources.front()];
      try {
        const Count once = rules_->macsAt(graph_->site(*operation), *operation->rules);
        layer.macs = (layer.macs + runsOf(*operation) * once).value();
      } catch (const Error& error) {
        throw error.within("node " + inQuotes(layer.name));
      }
    }
  }

  const RuleBook* rules_;
  Rewriter* graph_;
  std::vector<Layer> layers_;
};

} // namespace

std::vector<Layer> takeIn(const Network& network, const RuleBook& rules, Rewriter& graph) {
  return Intake(rules, graph).take(network);
}

} // namespace vcost::model
