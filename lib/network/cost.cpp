#include "core/text.hpp"
#include "machines/machine.hpp"
#include "network/memory.hpp"
#include "vcost/error.hpp"
#include "vcost/model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vcost::model {
namespace {

using lowering::Lowered;

/// One node may take thousands, as a TopK along a vast axis does.
constexpr std::size_t kMostNetworkSteps = 2'000'000;

void checkCostOptions(const CostOptions& options) {
  if (options.type && !isFloating(*options.type)) {
    throw Error(ErrorCode::BadInput, "the type must be half, float or quarter", "type");
  }
  if (options.partialsType && options.partialsType != Type::Half &&
      options.partialsType != Type::Float) {
    throw Error(ErrorCode::BadInput, "the type of partials must be half or float", "partialsType");
  }
  if (options.type == Type::Float && options.partialsType == Type::Half) {
    throw Error(ErrorCode::BadInput, "the type float needs float partials", "partialsType");
  }
  const bool isProportion = options.memoryProportion > 0 && options.memoryProportion <= 1;
  if (!isProportion) {
    throw Error(ErrorCode::BadInput, "the memory proportion must be above 0 and at most 1",
                "memoryProportion");
  }
}

/// Each node with its neighbours, and no work yet.
std::vector<Lowered> sitesIn(const Site& whole) {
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

  std::vector<Lowered> nodes(network.nodes.size(), {whole});
  std::vector<Site*> makers(network.tensors.size());
  for (std::size_t index = 0; index != nodes.size(); ++index) {
    const Node& node = network.nodes[index];
    Site& site = nodes[index].site;
    site.node = &node;
    const auto source = firstOf(node.inputs);
    if (source && readers[*source] == 1 && makers[*source] != nullptr) {
      site.soleSource = makers[*source]->node;
      makers[*source]->soleReader = &node;
    }
    if (const auto result = firstOf(node.outputs)) {
      makers.at(*result) = &site;
    }
  }
  return nodes;
}

std::vector<const Tensor*> tensorsAt(const Site& site,
                                     const std::vector<std::optional<TensorId>>& ids) {
  std::vector<const Tensor*> tensors;
  for (const auto& id : ids) {
    if (id) {
      tensors.push_back(&site.network->tensors.at(*id));
    }
  }
  return tensors;
}

Count reportedMacs(const Node& node, const Work& steps) {
  if (node.op != "Conv" && node.op != "ConvTranspose" && node.op != "Gemm" && node.op != "MatMul") {
    return 0;
  }
  Count macs;
  for (const work::Step& step : steps) {
    const auto* product = std::get_if<work::Product>(&step);
    macs += product != nullptr ? product->macs : 0;
  }
  return macs;
}

/// Fills in the node's work, and all of its layer that is the same on every machine.
Layer lowerNode(Lowered& lowered, const Lowerings& table) {
  const Site& site = lowered.site;
  const Node& node = *site.node;
  const std::vector<const Tensor*> inputs = tensorsAt(site, node.inputs);
  const std::vector<const Tensor*> outputs = tensorsAt(site, node.outputs);
  Layer layer{.name = node.name, .op = node.op};
  const auto settled = [&](Layer::Status status, std::string reason) {
    layer.status = status;
    layer.plan = std::move(reason);
    if (!isView(lowered.steps)) {
      lowered.steps.clear();
    }
    return layer;
  };
  const auto all = [](const std::vector<const Tensor*>& tensors, auto test) {
    return std::all_of(tensors.begin(), tensors.end(), test);
  };

  layer.outputShape = outputs.empty() ? std::nullopt : outputs.front()->shape;
  const bool hasShapes =
      layer.outputShape && all(inputs, [](auto* t) { return t->shape.has_value(); });
  const bool isEmpty =
      layer.outputShape && all(outputs, [](auto* t) { return t->shape && t->elements() == 0; });
  const auto found = table.find(node.op);
  if (found != table.end() && hasShapes && !isEmpty) {
    lowered.steps = found->second(site);
  }
  layer.macs = reportedMacs(node, lowered.steps).value();

  if (layer.outputShape && all(outputs, [](auto* t) { return t->constant; })) {
    return settled(Layer::Status::Free, "a constant");
  }
  if (isEmpty || isView(lowered.steps)) {
    return settled(Layer::Status::Free, isEmpty
                                            ? "its result is empty"
                                            : std::get<work::View>(lowered.steps.front()).reason);
  }
  for (const auto* tensors : {&inputs, &outputs}) {
    for (const Tensor* tensor : *tensors) {
      layer.bytes = (layer.bytes + site.bytesOf(*tensor)).value();
    }
  }
  if (lowered.steps.empty()) {
    return settled(Layer::Status::Unmodelled, found != table.end() && !hasShapes
                                                  ? "its shapes are not known"
                                                  : "no lowering for this operator");
  }
  return layer;
}

/// The type in which most multiply-accumulates are done.
Type mainTypeOf(const std::vector<Lowered>& nodes, Type fallback) {
  std::map<Type, Count> macs{{fallback, 0}};
  for (const Lowered& node : nodes) {
    for (const work::Step& step : node.steps) {
      if (const auto* product = std::get_if<work::Product>(&step)) {
        macs[product->type] += product->macs;
      }
    }
  }
  return std::max_element(macs.begin(), macs.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

/// Prices the layers that have work. A warning that several of them raise is given once.
void priceLayers(const lowering::Machine& machine, const std::vector<Lowered>& nodes,
                 NetworkCost& cost) {
  std::map<std::string, std::vector<std::size_t>> raisedBy;
  for (std::size_t index = 0; index != nodes.size(); ++index) {
    Layer& layer = cost.layers[index];
    if (layer.status != Layer::Status::Costed) {
      continue;
    }
    std::vector<std::string> warnings;
    try {
      Layer priced = layer;
      machine.price(nodes[index], priced, warnings);
      layer = std::move(priced);
    } catch (const Error& error) {
      layer.status = Layer::Status::Unmodelled;
      layer.plan = error.what();
      warnings = {"not costed: " + layer.plan};
      if (error.code() == ErrorCode::DoesNotFit && cost.memory.oversizedLayer.empty()) {
        cost.memory.oversizedLayer = layer.name;
      }
    }
    for (const std::string& warning : warnings) {
      raisedBy[warning].push_back(index);
    }
  }
  for (const auto& [warning, layers] : raisedBy) {
    const std::string others =
        layers.size() > 1 ? fmt::format(" and {} more", layers.size() - 1) : "";
    cost.warnings.push_back(
        fmt::format("{}{}: {}", inQuotes(cost.layers[layers.front()].name), others, warning));
  }
}

} // namespace

NetworkCost costOf(const Network& network, const Registry& registry, const Target& target,
                   const CostOptions& options) {
  checkCostOptions(options);
  Lowerings table = options.lowerings;
  table.merge(standardLowerings());

  const Site whole{.network = &network, .floatType = options.type};
  std::vector<Lowered> nodes = sitesIn(whole);
  NetworkCost cost{.target = target};
  for (std::size_t steps = 0; Lowered & node : nodes) {
    try {
      cost.layers.push_back(lowerNode(node, table));
      steps += node.steps.size();
      if (steps > kMostNetworkSteps) {
        throw Error(ErrorCode::Limit,
                    fmt::format("the network takes more than {} steps of work", kMostNetworkSteps));
      }
    } catch (const Error& error) {
      throw error.within(fmt::format("node {}", inQuotes(node.site.node->name)));
    }
  }
  const auto isDouble = [](const Tensor& tensor) {
    return tensor.kind == Tensor::Kind::Float && tensor.bits > 32 && !tensor.constant;
  };
  if (!options.type && std::any_of(network.tensors.begin(), network.tensors.end(), isDouble)) {
    cost.warnings.emplace_back("doubles are costed as floats");
  }

  const auto machine = target.isGpu() ? lowering::gpuMachine(registry, target)
                                      : lowering::ipuMachine(registry, target, options);
  machine->prepare(nodes);
  priceLayers(*machine, nodes, cost);

  const auto limits = machine->limits(mainTypeOf(nodes, options.type.value_or(Type::Float)));
  cost.peakFlopsPerSecond = limits.flopsPerSecond;
  cost.peakBytesPerSecond = limits.bytesPerSecond;
  cost.memory.capacity = limits.memoryBytes.value();
  measureMemory(whole, nodes, cost);
  return cost;
}

} // namespace vcost::model
