#include "frontends/onnx/to_work.hpp"

#include "core/text.hpp"
#include "frontends/onnx/lowering/roles.hpp"
#include "frontends/onnx/shapes/layouts.hpp"
#include "frontends/onnx/work_tensors.hpp"
#include "vcost/error.hpp"
#include "work/operations.hpp"
#include "work/site/network_checks.hpp"
#include "work/site/operators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace vcost::model {
namespace {

using OptionalIds = std::vector<std::optional<TensorId>>;

/// One node may take thousands, as a TopK along a vast axis does.
constexpr std::size_t kMostOperations = 2'000'000;

std::optional<TensorId> firstId(const OptionalIds& ids) {
  return ids.empty() ? std::nullopt : ids.front();
}

std::vector<DataId> present(const OptionalIds& ids) {
  std::vector<DataId> found;
  for (const auto& id : ids) {
    if (id) {
      found.push_back(static_cast<DataId>(*id));
    }
  }
  return found;
}

/// Each node with its neighbours.
std::vector<Site> sitesIn(const Site& whole) {
  const Network& network = *whole.network;
  std::vector<std::size_t> readers(network.tensors.size());
  for (const TensorId id : network.outputs) {
    ++readers.at(id);
  }
  for (const Node& node : network.nodes) {
    for (const auto& id : node.inputs) {
      if (id) {
        ++readers.at(*id);
      }
    }
  }
  std::vector<Site> sites(network.nodes.size(), whole);
  std::vector<Site*> makers(network.tensors.size());
  for (std::size_t index = 0; index != sites.size(); ++index) {
    const Node& node = network.nodes[index];
    Site& site = sites[index];
    site.node = &node;
    const auto source = firstId(node.inputs);
    if (source && readers[*source] == 1 && makers[*source] != nullptr) {
      site.soleSource = makers[*source]->node;
      makers[*source]->soleReader = &node;
    }
    if (const auto result = firstId(node.outputs)) {
      makers.at(*result) = &site;
    }
  }
  return sites;
}

Count macsOfVertices(const Work& operations) {
  Count macs;
  forEachOperation(operations, [&](const work::Step& operation, Count times) {
    if (const auto* vertex = std::get_if<work::Vertex>(&operation)) {
      macs += times * vertex->macs;
    }
  });
  return macs;
}

class NodeLowerer {
public:
  NodeLowerer(WorkGraph& graph, const Registry& registry, const Lowerings& chosen)
      : graph_(&graph), origins_(graph), declared_(operatorsIn(registry).lowerings),
        chosen_(&chosen) {}

  void add(const Site& site) {
    const Node& node = *site.node;
    WorkStep step{.reads = present(node.inputs),
                  .writes = present(node.outputs),
                  .sources = {graph_->add(Layer{.name = node.name, .op = node.op})},
                  .runs = node.runs};
    Layer& layer = graph_->sources.back();
    layer.outputShape = step.writes.empty() ? std::nullopt : (*graph_)[step.writes.front()].shape;
    const bool hasShapes =
        layer.outputShape && all(step.reads, [](auto& t) { return t.shape.has_value(); });
    const bool isEmpty =
        layer.outputShape && all(step.writes, [](auto& t) { return t.shape && t.elements() == 0; });
    if (hasShapes && !isEmpty) {
      lower(site, step, layer);
    }
    origins_.follow(node, step);
    const bool isConstant =
        layer.outputShape && all(step.writes, [](auto& t) { return t.constant; });
    if (isOnly<work::View>(step.operations) && !step.reads.empty()) {
      makeView(step,
               isConstant ? "a constant" : std::get<work::View>(step.operations.front()).reason);
    } else if (isConstant || isEmpty) {
      graph_->remove(step, isConstant ? "a constant" : "its result is empty");
    } else {
      describe(site, step, layer);
      graph_->steps.push_back(std::move(step));
    }
  }

private:
  template <typename Test> [[nodiscard]] bool all(const std::vector<DataId>& ids, Test test) const {
    return std::ranges::all_of(ids, [&](DataId id) { return test((*graph_)[id]); });
  }

  /// Whoever prices a product, its MACs are those of the operator's own work.
  void lower(const Site& site, WorkStep& step, Layer& layer) {
    const Node& node = *site.node;
    Count macs;
    if (const auto standard = standard_.find(node.op); standard != standard_.end()) {
      step.operations = standard->second(site);
      step.role = lowering::roleOf(node);
      macs = macsOf(step.operations);
    }
    for (const Lowerings* table : {&std::as_const(declared_), chosen_}) {
      if (const auto found = table->find(node.op); found != table->end()) {
        step.operations = found->second(site);
        step.role = step.role == Role::Convolution ? step.role : Role::Other;
        if (macs == 0) {
          macs = table == chosen_ ? macsOfVertices(step.operations) : macsOf(step.operations);
        }
      }
    }
    layer.macs = (step.runs * macs).value();
    if (const std::size_t second = shapes::secondOperandOf(node);
        second > 1 && site.hasInput(second)) {
      std::iter_swap(
          step.reads.begin() + 1,
          std::ranges::find(step.reads, static_cast<DataId>(node.inputs[second].value_or(0))));
    }
    operations_ += step.operations.size();
    if (operations_ > kMostOperations) {
      throw Error(ErrorCode::Limit,
                  fmt::format("the network takes more than {} steps of work", kMostOperations));
    }
  }

  /// The result is a view of the first operand that is as large: the others may be empty.
  void makeView(WorkStep& step, const std::string& reason) {
    const Count elements = (*graph_)[step.writes.front()].elements();
    const auto whole = std::ranges::find(step.reads, elements,
                                         [&](DataId id) { return (*graph_)[id].elements(); });
    step.reads = {whole == step.reads.end() ? step.reads.front() : *whole};
    step.writes.resize(1);
    graph_->dissolve(step, reason);
  }

  void describe(const Site& site, const WorkStep& step, Layer& layer) const {
    for (const auto* ids : {&step.reads, &step.writes}) {
      for (const DataId id : *ids) {
        layer.bytes = (layer.bytes + step.runs * (*graph_)[id].bytes()).value();
      }
    }
    if (step.runs == 0) {
      layer.status = Layer::Status::Free;
      layer.plan = "it never runs";
    } else if (step.operations.empty()) {
      const bool hasLowering = standard_.contains(layer.op) || declared_.contains(layer.op) ||
                               chosen_->contains(layer.op);
      layer.status = Layer::Status::Unmodelled;
      layer.plan = hasLowering ? lowering::whyNoWork(site) : "no lowering for this operator";
    }
  }

  WorkGraph* graph_;
  TensorOrigins origins_;
  Lowerings standard_ = standardLowerings();
  Lowerings declared_;
  const Lowerings* chosen_;
  std::size_t operations_ = 0;
};

} // namespace

WorkGraph toWork(const Network& network, const Registry& registry, const Lowerings& chosen,
                 const Precision& precision) {
  checkIds(network);
  Site whole{.network = &network};
  if (precision.tensors) {
    whole.floatType =
        precision.products == Element::F8 ? Type::Quarter : typeOf(*precision.tensors);
  }
  WorkGraph graph;
  for (const Tensor& tensor : network.tensors) {
    graph.add(workTensorOf(tensor, precision.tensors));
  }
  graph.outputs = present({network.outputs.begin(), network.outputs.end()});
  NodeLowerer lowerer(graph, registry, chosen);
  for (const Site& site : sitesIn(whole)) {
    try {
      lowerer.add(site);
    } catch (const Error& error) {
      throw error.within(fmt::format("node {}", inQuotes(site.node->name)));
    }
  }
  return graph;
}

} // namespace vcost::model
