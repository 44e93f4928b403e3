#include "client.hpp"

#include <cstdio>
#include <tuple>

namespace vcost::testing {
namespace {

struct Compiler : Client {
  Owned<VcostGraph> graph = newGraph({});
  Owned<VcostCost> cost{nullptr, vcostCostFree};

  [[nodiscard]] Owned<VcostGraph> newGraph(const CFields& mesh) const {
    return made(vcostGraphFree, vcostGraphCreate, registry.get(), mesh.data(), mesh.size());
  }
  VcostTensor declare(decltype(&vcostGraphInput) origin, const Numbers& shape) const {
    VcostTensor tensor = 0;
    ok(origin(graph.get(), shape.data(), shape.size(), "bf16", &tensor));
    return tensor;
  }
  VcostTensor apply(const char* kind, const Numbers& operands, const CFields& given = {}) const {
    VcostTensor tensor = 0;
    ok(vcostGraphApply(graph.get(), kind, operands.data(), operands.size(), given.data(),
                       given.size(), &tensor, 1));
    return tensor;
  }
  [[nodiscard]] VcostTensor project(VcostTensor x) const {
    return apply("matmul", {x, declare(vcostGraphWeight, {1024, 1024})});
  }
  VcostTotals totals(VcostCostOptions options = {}) {
    options.keepsLaunches = true;
    cost = made(vcostCostFree, vcostGraphCost, graph.get(), registry.get(), h100.get(), &options);
    VcostTotals all{};
    ok(vcostCostTotals(cost.get(), &all));
    return all;
  }
};

constexpr std::uint64_t kMacs = 512ULL * 1024 * 1024;
constexpr std::uint64_t kWeightBytes = 2ULL * 1024 * 1024;

TEST_CASE_METHOD(Compiler, "A graph has loops, modules, kernels and states") {
  VcostTensor x = declare(vcostGraphInput, {512, 1024});
  ok(vcostGraphBeginLoop(graph.get(), 4, &x, 1));
  ok(vcostGraphBeginModule(graph.get(), "mlp"));
  ok(vcostGraphBeginKernel(graph.get()));
  ok(vcostGraphName(graph.get(), "up"));
  x = project(x);
  x = apply("add", {x, declare(vcostGraphState, {512, 1024})});
  ok(vcostGraphEnd(graph.get(), nullptr, 0));
  ok(vcostGraphEnd(graph.get(), nullptr, 0));
  fails(vcostGraphSave(graph.get(), "c_loop.json"), VCOST_BAD_INPUT, "has not ended");
  ok(vcostGraphEnd(graph.get(), &x, 1));
  ok(vcostGraphOutput(graph.get(), x));

  const VcostTotals all = totals();
  CHECK(all.macs == 4 * kMacs);
  CHECK(all.memory.weights == 4 * kWeightBytes);
  CHECK(all.memory.cache == 4 * 512 * 1024 * 2);
  CHECK(all.seconds == Approx(static_cast<double>(all.cycles) / 1.98e9));
  VcostLayer layer{};
  ok(vcostCostLayer(cost.get(), 0, &layer));
  CHECK_THAT(layer.name, Catch::EndsWith("mlp/up"));
  fails(vcostCostLayer(cost.get(), all.layerCount, &layer), VCOST_BAD_INPUT, "index");

  REQUIRE(all.launchCount == 1);
  VcostLaunch launch{};
  ok(vcostCostLaunch(cost.get(), 0, &launch));
  CHECK(launch.runs == 4);
  ok(vcostEstimate(registry.get(), launch.vertex, launch.fields, launch.fieldCount, h100.get(),
                   &result, nullptr));
  CHECK(static_cast<double>(result.cycles) * launch.factor == Approx(launch.cycles).margin(1));
  fails(vcostCostLaunch(cost.get(), 1, &launch), VCOST_BAD_INPUT, "index");

  ok(vcostGraphSave(graph.get(), "c_loop.json"));
  graph = made(vcostGraphFree, vcostGraphLoad, registry.get(), "c_loop.json");
  std::remove("c_loop.json");
  CHECK(totals().cycles == all.cycles);
}

TEST_CASE_METHOD(Compiler, "Operations take attributes, and a bad one adds nothing") {
  graph = newGraph({{"tensor", vcostNumber(4)}});
  const VcostTensor x = declare(vcostGraphInput, {512, 1024});
  const std::int64_t last = -1;
  const VcostTensor sums =
      apply("reduce", {x}, {{"function", vcostText("sum")}, {"axes", vcostSignedList(&last, 1)}});
  const std::uint64_t* shape = nullptr;
  std::size_t rank = 0;
  ok(vcostGraphShape(graph.get(), sums, &shape, &rank));
  CHECK(Numbers(shape, shape + rank) == Numbers{512, 1});
  ok(vcostGraphOutput(graph.get(), apply("all-reduce", {x}, {{"axis", vcostText("tensor")}})));

  const auto tryRelu = [&](VcostTensor operand, const CFields& given) {
    return vcostGraphApply(graph.get(), "relu", &operand, 1, given.data(), given.size(), nullptr,
                           0);
  };
  fails(tryRelu(99, {}), VCOST_BAD_INPUT);
  fails(tryRelu(VCOST_NO_TENSOR, {}), VCOST_BAD_INPUT);
  fails(tryRelu(x, {{"slope", vcostReal(0.1)}}), VCOST_BAD_INPUT, "slope");
  fails(tryRelu(x, {{"a", vcostNumber(UINT64_MAX)}}), VCOST_BAD_INPUT, "2^63");
  VcostTensor none = 0;
  fails(vcostGraphConstant(graph.get(), 1, "f17", &none), VCOST_BAD_INPUT, "f17");
  fails(vcostGraphInput(graph.get(), shape, SIZE_MAX, "f16", &none), VCOST_BAD_INPUT, "shape");
  fails(vcostGraphEnd(graph.get(), nullptr, 0), VCOST_BAD_INPUT);

  const VcostTotals all = totals();
  CHECK(all.layerCount == 2);
  CHECK(all.collectiveBytes == 512 * 1024 * 2);
}

TEST_CASE_METHOD(Compiler, "The options reach the cost") {
  ok(vcostGraphOutput(graph.get(), project(project(declare(vcostGraphInput, {512, 1024})))));
  VcostCostOptions options{};
  options.type = "f32";
  CHECK(totals(options).memory.weights == 4 * kWeightBytes);
  options.stages = 2;
  CHECK(totals(options).memory.weights == 2 * kWeightBytes);
  options.devices = 2;
  CHECK(totals(options).memory.weights == kWeightBytes);
  options.runtime = "nobody";
  VcostCost* none = nullptr;
  fails(vcostGraphCost(graph.get(), registry.get(), h100.get(), &options, &none), VCOST_BAD_INPUT,
        "nobody");
}

TEST_CASE_METHOD(Compiler, "An override's cycles and its warning reach a graph's cost") {
  VcostEstimator slow{};
  slow.vertex = "gpu::Matmul<bf16>";
  slow.callback = [](void*, VcostVertex* vertex, const VcostTarget*, VcostEstimate* estimate) {
    estimate->cycles = 1'000'000'000;
    return vcostVertexWarn(vertex, "only a guess");
  };
  ok(vcostRegistryOverride(registry.get(), &slow));
  ok(vcostGraphOutput(graph.get(), project(declare(vcostGraphInput, {512, 1024}))));
  const VcostTotals all = totals();
  CHECK(all.cycles > 500'000'000);
  CHECK(all.fidelity == VCOST_FIDELITY_ROUGH);
  const char* warning = nullptr;
  ok(vcostCostWarning(cost.get(), 0, &warning));
  CHECK_THAT(warning, Catch::Contains("only a guess"));
  fails(vcostCostWarning(cost.get(), all.warningCount, &warning), VCOST_BAD_INPUT);
}

TEST_CASE_METHOD(Compiler, "A stored graph may hold a plug-in's kind") {
  ok(vcostRegistryLoadPlugin(registry.get(), VCOST_ACME));
  graph = newGraph({});
  const VcostTensor x = declare(vcostGraphInput, {64, 512});
  ok(vcostGraphOutput(graph.get(), apply("com.acme.SquaredRelu", {x})));
  ok(vcostGraphSave(graph.get(), "c_plugin.json"));
  graph = made(vcostGraphFree, vcostGraphLoad, registry.get(), "c_plugin.json");
  std::remove("c_plugin.json");
  CHECK(!totals().isLowerBound);
}

/// Calls `function` with each pointer in turn made null. A nullptr among the arguments is optional.
template <typename... Parameter, typename... Argument>
void refusesEachNull(VcostError* (*function)(Parameter...), Argument... arguments) {
  for (std::size_t nulled = 0; nulled != sizeof...(Argument); ++nulled) {
    std::size_t position = 0;
    bool isPointer = false;
    const auto changed = [&]<typename T>(T argument) {
      if (position++ == nulled && std::is_pointer_v<T>) {
        isPointer = true;
        return T{};
      }
      return argument;
    };
    const std::tuple<Parameter...> all{changed(arguments)...};
    if (isPointer) {
      INFO("argument " << nulled);
      fails(std::apply(function, all), VCOST_BAD_INPUT, "is null");
    }
  }
}

TEST_CASE_METHOD(Compiler, "A null argument is an error") {
  VcostTensor x = declare(vcostGraphInput, {512, 1024});
  ok(vcostGraphOutput(graph.get(), project(x)));
  VcostTotals all = totals();
  VcostRegistry* r = registry.get();
  VcostGraph* g = graph.get();
  const VcostTarget* t = ipu2.get();
  const auto bound = bind(kSwish, {"data"});
  const VcostField field{"data", vcostNumber(8)};
  const VcostField key{"tiles", vcostNumber(8)};
  const std::size_t one = 1;
  const std::size_t zero = 0;
  std::uint64_t size = 8;
  const std::uint64_t* sizes = &size;
  std::size_t rank = 0;
  double number = 0;
  const char* text = "data";
  VcostTarget* newTarget = nullptr;
  VcostBound* newBound = nullptr;
  VcostGraph* other = nullptr;
  VcostCost* newCost = nullptr;
  VcostLayer layer{};
  VcostLaunch launch{};
  VcostValue value{};

  fails(vcostRegistryCreate(nullptr), VCOST_BAD_INPUT);
  fails(vcostRegistryAdd(r, nullptr), VCOST_BAD_INPUT);
  refusesEachNull(vcostRegistryLoadPlugin, r, "a.so");
  refusesEachNull(vcostRegistryLoadEstimators, r, "a.json");
  refusesEachNull(vcostTargetLoad, r, "ipu2", &newTarget);
  refusesEachNull(vcostTargetFromJson, "{}", &newTarget);
  refusesEachNull(vcostTargetWith, t, &key, one, &newTarget);
  refusesEachNull(vcostTargetNumber, t, "tiles", &number);
  refusesEachNull(vcostTargetText, t, "name", &text);
  refusesEachNull(vcostEstimate, r, kSwish, &field, one, t, &result, nullptr);
  refusesEachNull(vcostResultSeconds, &result, t, &number);
  refusesEachNull(vcostBind, r, kSwish, t, &text, one, &field, one, &newBound);
  refusesEachNull(vcostBoundCall, bound.get(), sizes, one, &result);
  refusesEachNull(vcostBoundApply, bound.get(), &field.value, one, &result);
  refusesEachNull(vcostBoundColumn, bound.get(), &sizes, one, &size, one, nullptr);
  refusesEachNull(vcostGraphCreate, r, &key, one, &other);
  refusesEachNull(vcostGraphLoad, r, "a.json", &other);
  refusesEachNull(vcostGraphSave, g, "a.json");
  refusesEachNull(vcostGraphInput, g, sizes, one, "f16", &x);
  refusesEachNull(vcostGraphConstant, g, 1.0, "f16", &x);
  refusesEachNull(vcostGraphApply, g, "relu", &x, one, &key, one, &x, one);
  refusesEachNull(vcostGraphOutput, g, x);
  refusesEachNull(vcostGraphName, g, "a");
  refusesEachNull(vcostGraphShape, g, x, &sizes, &rank);
  refusesEachNull(vcostGraphBeginModule, g, "a");
  refusesEachNull(vcostGraphBeginLayer, g, "a");
  refusesEachNull(vcostGraphBeginKernel, g);
  refusesEachNull(vcostGraphBeginLoop, g, size, &x, one);
  refusesEachNull(vcostGraphEnd, g, &x, one);
  refusesEachNull(vcostGraphCost, g, r, t, nullptr, &newCost);
  refusesEachNull(vcostCostTotals, cost.get(), &all);
  refusesEachNull(vcostCostLayer, cost.get(), zero, &layer);
  refusesEachNull(vcostCostLaunch, cost.get(), zero, &launch);
  fails(vcostCostWarning(nullptr, 0, &text), VCOST_BAD_INPUT);
  fails(vcostVertexNumber(nullptr, "a", &size), VCOST_BAD_INPUT);
  fails(vcostVertexField(nullptr, "a", VCOST_LIST, &value), VCOST_BAD_INPUT);
  fails(vcostVertexReplaced(nullptr, t, &result), VCOST_BAD_INPUT);
  fails(vcostVertexWarn(nullptr, "a"), VCOST_BAD_INPUT);
  CHECK(!vcostVertexHas(nullptr, "a"));
  CHECK(totals().cycles == all.cycles);
}

} // namespace
} // namespace vcost::testing
