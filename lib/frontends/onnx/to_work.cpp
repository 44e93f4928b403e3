#include "frontends/onnx/to_work.hpp"

#include "core/text.hpp"
#include "frontends/onnx/lowering/roles.hpp"
#include "frontends/onnx/shapes/layouts.hpp"
#include "vcost/error.hpp"
#include "work/operations.hpp"
#include "work/site/network_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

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

class NodeLowerer {
public:
  NodeLowerer(WorkGraph& graph, const Lowerings& own, const Lowerings& chosen)
      : graph_(&graph), own_(&own), chosen_(&chosen) {}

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
    const bool isConstant =
        layer.outputShape && all(step.writes, [](auto& t) { return t.constant; });
    if (isConstant || isEmpty) {
      layer.status = Layer::Status::Free;
      layer.plan = isConstant ? "a constant" : "its result is empty";
      if (!step.isView()) {
        return;
      }
    } else if (step.isView()) {
      graph_->makeView(step, std::string(std::get<work::View>(step.operations.front()).reason));
    } else {
      describe(site, step, layer);
    }
    graph_->steps.push_back(std::move(step));
  }

private:
  template <typename Test> [[nodiscard]] bool all(const std::vector<DataId>& ids, Test test) const {
    return std::ranges::all_of(ids, [&](DataId id) { return test((*graph_)[id]); });
  }

  void lower(const Site& site, WorkStep& step, Layer& layer) {
    const Node& node = *site.node;
    if (const auto chosen = chosen_->find(node.op); chosen != chosen_->end()) {
      step.operations = chosen->second(site);
    } else if (const auto own = own_->find(node.op); own != own_->end()) {
      step.operations = own->second(site);
      step.role = lowering::roleOf(node);
    }
    layer.macs = (step.runs * macsOf(step.operations)).value();
    if (node.op == "Conv" || node.op == "ConvTranspose") {
      step.role = lowering::roleOf(node);
    }
    if (const std::size_t second = shapes::secondOperandOf(node); second < step.reads.size()) {
      std::swap(step.reads[1], step.reads[second]);
    }
    operations_ += step.operations.size();
    if (operations_ > kMostOperations) {
      throw Error(ErrorCode::Limit,
                  fmt::format("the network takes more than {} steps of work", kMostOperations));
    }
  }

  void describe(const Site& site, const WorkStep& step, Layer& layer) const {
    for (const auto* ids : {&step.reads, &step.writes}) {
      for (const DataId id : *ids) {
        layer.bytes = (layer.bytes + (*graph_)[id].bytes()).value();
      }
    }
    if (step.operations.empty()) {
      const bool hasLowering = own_->contains(layer.op) || chosen_->contains(layer.op);
      layer.status = Layer::Status::Unmodelled;
      layer.plan = hasLowering ? lowering::whyNoWork(site) : "no lowering for this operator";
    }
  }

  WorkGraph* graph_;
  const Lowerings* own_;
  const Lowerings* chosen_;
  std::size_t operations_ = 0;
};

} // namespace

WorkGraph toWork(const Network& network, const Lowerings& own, const Lowerings& chosen,
                 std::optional<Type> floatType) {
  checkIds(network);
  const Site whole{.network = &network, .floatType = floatType};
  WorkGraph graph;
  bool hasDoubles = false;
  for (const Tensor& tensor : network.tensors) {
    graph.add(WorkTensor{parseElement(spelling(whole.typeOf(tensor))).value_or(Element::F32),
                         tensor.shape, tensor.constant});
    hasDoubles |= tensor.kind == Tensor::Kind::Float && tensor.bits > 32 && !tensor.constant;
  }
  if (hasDoubles && !floatType) {
    graph.warnings.emplace_back("doubles are costed as floats");
  }
  graph.outputs = present({network.outputs.begin(), network.outputs.end()});
  NodeLowerer lowerer(graph, own, chosen);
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
