#include "c/handles.hpp"
#include "c/values.hpp"

#include <algorithm>
#include <utility>

namespace vcost::c {
namespace {

using model::Graph;
using model::TensorId;

Graph& builderOf(VcostGraph* graph) { return need(graph, "graph").builder; }

template <typename T>
std::vector<T> copyOf(const T* first, std::size_t count, std::string_view what) {
  const std::span all = spanOf(first, count, what);
  return {all.begin(), all.end()};
}

std::int64_t signedOf(std::uint64_t number, std::string_view name) {
  if (!std::in_range<std::int64_t>(number)) {
    reject(name, "is above 2^63 - 1");
  }
  return static_cast<std::int64_t>(number);
}

model::Attribute attributeOf(const VcostValue& value, std::string_view name) {
  switch (value.kind) {
  case VCOST_NUMBER:
  case VCOST_BOOLEAN:
    return signedOf(value.as.number, name);
  case VCOST_SIGNED:
    return value.as.signedNumber;
  case VCOST_REAL:
    return value.as.real;
  case VCOST_TEXT:
    return textOf(value.as.text, name);
  case VCOST_SIGNED_LIST:
    return copyOf(value.as.signedList, value.count, name);
  case VCOST_REAL_LIST:
    return copyOf(value.as.realList, value.count, name);
  case VCOST_LIST: {
    std::vector<std::int64_t> numbers;
    for (const std::uint64_t number : spanOf(value.as.list, value.count, name)) {
      numbers.push_back(signedOf(number, name));
    }
    return numbers;
  }
  default:
    reject(name, "has a kind of value that no attribute takes");
  }
}

std::uint64_t devicesOf(const VcostValue& value, std::string_view axis) {
  if (value.kind != VCOST_NUMBER) {
    reject(axis, "needs its devices as a VCOST_NUMBER");
  }
  return value.as.number;
}

template <typename Map, typename Convert>
Map mapOf(std::span<const VcostField> entries, const Convert& convert) {
  Map map;
  for (const auto& [name, value] : entries) {
    const std::string key = textOf(name, "name");
    if (!map.emplace(key, convert(value, key)).second) {
      reject(key, "is given twice");
    }
  }
  return map;
}

TensorId idIn(const Graph& graph, VcostTensor tensor) {
  const auto id = static_cast<TensorId>(std::min<VcostTensor>(tensor, SIZE_MAX));
  static_cast<void>(graph[id]);
  return id;
}

std::vector<TensorId> idsIn(const Graph& graph, std::span<const VcostTensor> tensors) {
  std::vector<TensorId> ids;
  for (const VcostTensor tensor : tensors) {
    ids.push_back(idIn(graph, tensor));
  }
  return ids;
}

VcostError* declare(TensorId (Graph::*origin)(model::Shape, Element), VcostGraph* graph,
                    const uint64_t* shape, size_t rank, const char* type, VcostTensor* tensor) {
  return guarded([&] {
    VcostTensor& out = need(tensor, "tensor");
    out = (builderOf(graph).*origin)(copyOf(shape, rank, "shape"), elementOf(type));
  });
}

} // namespace
} // namespace vcost::c

using namespace vcost::c;

VcostError* vcostGraphCreate(const VcostRegistry* registry, const VcostField* mesh, size_t axes,
                             VcostGraph** graph) {
  return making(graph, "graph", [&] {
    vcost::model::Mesh given;
    for (const auto& [name, value] : spanOf(mesh, axes, "mesh")) {
      const std::string axis = textOf(name, "name");
      given.emplace_back(axis, devicesOf(value, axis));
    }
    return new VcostGraph{Graph(need(registry, "registry"), std::move(given))};
  });
}

VcostError* vcostGraphLoad(const VcostRegistry* registry, const char* path, VcostGraph** graph) {
  return making(graph, "graph", [&] {
    const vcost::Registry& kinds = need(registry, "registry");
    return new VcostGraph{Graph(vcost::model::loadGraph(textOf(path, "path")), kinds)};
  });
}

VcostError* vcostGraphSave(const VcostGraph* graph, const char* path) {
  return guarded([&] { saveGraph(need(graph, "graph").builder.network(), textOf(path, "path")); });
}

void vcostGraphFree(VcostGraph* graph) { delete graph; }

VcostError* vcostGraphInput(VcostGraph* graph, const uint64_t* shape, size_t rank, const char* type,
                            VcostTensor* tensor) {
  return declare(&Graph::input, graph, shape, rank, type, tensor);
}

VcostError* vcostGraphWeight(VcostGraph* graph, const uint64_t* shape, size_t rank,
                             const char* type, VcostTensor* tensor) {
  return declare(&Graph::weight, graph, shape, rank, type, tensor);
}

VcostError* vcostGraphState(VcostGraph* graph, const uint64_t* shape, size_t rank, const char* type,
                            VcostTensor* tensor) {
  return declare(&Graph::state, graph, shape, rank, type, tensor);
}

VcostError* vcostGraphConstant(VcostGraph* graph, double value, const char* type,
                               VcostTensor* tensor) {
  return guarded([&] {
    VcostTensor& out = need(tensor, "tensor");
    out = builderOf(graph).constant(value, elementOf(type));
  });
}

VcostError* vcostGraphApply(VcostGraph* graph, const char* kind, const VcostTensor* operands,
                            size_t operandCount, const VcostField* attributes,
                            size_t attributeCount, VcostTensor* results, size_t resultCount) {
  return guarded([&] {
    Graph& builder = builderOf(graph);
    const std::span out = spanOf(results, resultCount, "results");
    vcost::model::TensorIds inputs;
    for (const VcostTensor operand : spanOf(operands, operandCount, "operands")) {
      inputs.push_back(operand == VCOST_NO_TENSOR ? std::nullopt
                                                  : std::optional(idIn(builder, operand)));
    }
    const std::vector<TensorId> made =
        builder.applyForAll(textOf(kind, "kind"), std::move(inputs),
                            mapOf<vcost::model::Attributes>(
                                spanOf(attributes, attributeCount, "attributes"), attributeOf));
    for (std::size_t i = 0; i != out.size(); ++i) {
      out[i] = i < made.size() ? made[i] : VCOST_NO_TENSOR;
    }
  });
}

VcostError* vcostGraphOutput(VcostGraph* graph, VcostTensor tensor) {
  return guarded([&] { builderOf(graph).output(idIn(builderOf(graph), tensor)); });
}

VcostError* vcostGraphName(VcostGraph* graph, const char* name) {
  return guarded([&] { builderOf(graph).named(textOf(name, "name")); });
}

VcostError* vcostGraphShape(const VcostGraph* graph, VcostTensor tensor, const uint64_t** shape,
                            size_t* rank) {
  return guarded([&] {
    const Graph& builder = need(graph, "graph").builder;
    const vcost::model::Shape& extents = builder.shapeOf(idIn(builder, tensor));
    need(shape, "shape") = extents.data();
    need(rank, "rank") = extents.size();
  });
}

VcostError* vcostGraphBeginModule(VcostGraph* graph, const char* name) {
  return guarded([&] { builderOf(graph).beginModule(textOf(name, "name")); });
}

VcostError* vcostGraphBeginLayer(VcostGraph* graph, const char* op) {
  return guarded([&] { builderOf(graph).beginLayer(textOf(op, "op")); });
}

VcostError* vcostGraphBeginKernel(VcostGraph* graph) {
  return guarded([&] { builderOf(graph).beginKernel(); });
}

VcostError* vcostGraphBeginLoop(VcostGraph* graph, uint64_t iterations, VcostTensor* carried,
                                size_t count) {
  return guarded([&] {
    Graph& builder = builderOf(graph);
    const std::span values = spanOf(carried, count, "carried");
    std::ranges::copy(builder.beginLoop(iterations, idsIn(builder, values)), values.begin());
  });
}

VcostError* vcostGraphEnd(VcostGraph* graph, const VcostTensor* carried, size_t count) {
  return guarded([&] {
    Graph& builder = builderOf(graph);
    builder.end(idsIn(builder, spanOf(carried, count, "carried")));
  });
}
