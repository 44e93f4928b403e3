#include "vcost/method.hpp"

#include "support/shell.hpp"
#include "vcost/graph.hpp"
#include "vcost/planner.hpp"

#include <stdexcept>

namespace vcost::testing {
namespace {

using planner::Method;

/// A vertex that does 512 multiply-accumulates a cycle, far more than ipu2's conv units.
Family wideKernel() {
  return {.name = "own::Wide",
          .fields = FieldSpecs{field::number("macs", "Multiply-accumulates")},
          .estimator = [](const Vertex& v, const Target&) { return 10 + v.number("macs") / 512; }};
}

auto onlyVariant(const Method::Variant& variant) {
  return [variant](const Target&, Type, Type) { return std::vector{variant}; };
}

Method wideMethod() {
  const auto macs = [](const Method::Block& block) {
    return block.groups * block.positions * block.inChannels * block.outChannels;
  };
  return {.family = "own::Wide",
          .variants =
              onlyVariant({.grains = {.inChannels = 32, .outChannels = 16}, .macsPerCycle = 512}),
          .fields = {{"macs", macs}}};
}

void addOwnModule(Registry& registry, const Method& method) {
  registry.addModule("own", [&](Registry& module) {
    module.add(wideKernel());
    module.addMethod(method);
  });
}

planner::Planner oneTilePlannerWith(const Method& method) {
  Registry registry = builtins();
  addOwnModule(registry, method);
  return {registry, ipu2().with({{"tiles", 1}})};
}

planner::Problem oddMatmul() { return {.operation = planner::Matmul{100, 250, 120}}; }

TEST_CASE("The planner picks a module's method, pads to its grains and knows its peak",
          "[machines]") {
  Registry registry = builtins();
  addOwnModule(registry, wideMethod());
  const planner::Planner planner(registry, ipu2().with({{"tiles", 1}}));
  const planner::Plan plan = planner.plan(oddMatmul());
  CHECK(plan.passes[0].partition.vertex == "own::Wide");
  CHECK(plan.phases().compute == 10 + 100 * 256 * 128 / 512);
  CHECK(plan.fidelity() == Fidelity::Rough);
  CHECK(planner.peakFlopsPerSecond(Type::Half) == 2 * 512 * 1.33e9);
  CHECK(planner.cost(oddMatmul(), plan.partitions()).cycles() == plan.cycles());
  CHECK(graph::costOf(planner.lower(plan), registry, planner.target()).cycles == plan.cycles());

  const auto without =
      planner::Planner(builtins(), planner.target()).whyInfeasible(oddMatmul(), plan.partitions());
  CHECK((without && mentions(*without, "load the plug-in")));
}

TEST_CASE("A method for matmuls serves convolutions, and is used only where it suits",
          "[machines]") {
  const planner::Problem conv{
      .operation = planner::Convolution{
          .field = {16, 16}, .kernel = {3, 3}, .inChannels = 64, .outChannels = 256}};
  CHECK(oneTilePlannerWith(wideMethod()).plan(conv).passes[0].partition.vertex == "own::Wide");

  Method choosy = wideMethod();
  choosy.suits = [](const Method::Shape& shape) { return shape.groups == 2; };
  CHECK(contains(oneTilePlannerWith(choosy).plan(conv).passes[0].partition.vertex, "poplin::"));
}

TEST_CASE("A bad method is refused with its module, which leaves nothing behind", "[machines]") {
  using Change = void (*)(Method&);
  const auto [change, words] = GENERATE(table<Change, std::string>(
      {{[](Method& method) { method.fields[0].name = "mac"; }, "'mac'"},
       {[](Method& method) { method.fields.clear(); }, "'macs'"},
       {[](Method& method) { method.fields[0].value = nullptr; }, "has no value"},
       {[](Method& method) { method.fixedFields = {{"rows", 1}}; }, "'rows'"},
       {[](Method& method) { method.family = "own::Wade"; }, "own::Wide"},
       {[](Method& method) { method.name = "poplin::OuterProduct"; }, "'poplin'"},
       {[](Method& method) { method.variants = nullptr; }, "'variants'"}}));
  Method method = wideMethod();
  change(method);
  Registry registry = builtins();
  const Error error = errorOf([&] { addOwnModule(registry, method); });
  CHECK(mentions(error, "'own'"));
  CHECK(mentions(error, words));
  CHECK(registry.families() == builtins().families());
  CHECK_NOTHROW(addOwnModule(registry, wideMethod()));
}

TEST_CASE("A method goes when its module fails", "[machines]") {
  Registry registry = builtins();
  registry.add(wideKernel());
  CHECK_THROWS(registry.addModule("own", [](Registry& module) {
    module.addMethod(wideMethod());
    throw std::runtime_error("no licence");
  }));
  const planner::Planner planner(registry, ipu2().with({{"tiles", 1}}));
  CHECK(contains(planner.plan(oddMatmul()).passes[0].partition.vertex, "poplin::"));
}

TEST_CASE("A method that fails in the search is named with its module", "[machines]") {
  using Change = void (*)(Method&);
  const auto [change, words] = GENERATE(table<Change, std::string>(
      {{[](Method& method) { method.variants = onlyVariant({.macsPerCycle = 0}); }, "at least 1"},
       {[](Method& method) {
          method.variants = onlyVariant({.grains = {.groups = 5000}, .macsPerCycle = 1});
        },
        "4096"},
       {[](Method& method) { method.copies = [](const Method::Block&) { return Count(0); }; },
        "'copies'"},
       {[](Method& method) {
          method.variants = onlyVariant({.arguments = {4}, .macsPerCycle = 512});
        },
        "own::Wide"},
       {[](Method& method) {
          method.variants = [](const Target&, Type, Type) {
            return std::vector<Method::Variant>(2, {.macsPerCycle = 512});
          };
        },
        "twice"},
       {[](Method& method) { method.fields[0].value = [](const Method::Block&) { return -1; }; },
        "'macs'"},
       {[](Method& method) {
          method.suits = [](const Method::Shape&) -> bool { throw std::runtime_error("broken"); };
        },
        "broken"}}));
  Method method = wideMethod();
  change(method);
  const Error error =
      errorOf([&] { static_cast<void>(oneTilePlannerWith(method).plan(oddMatmul())); });
  CHECK(mentions(error, "planner method 'own::Wide' of module 'own'"));
  CHECK(mentions(error, words));
}

TEST_CASE("A method for another kind of machine leaves an IPU's plans as they are", "[machines]") {
  const Estimator forAny = [](const Vertex&, const Target&) { return 1; };
  const Estimator forGpu = [](const Vertex&, const GpuTarget& gpu) { return gpu.sms; };
  const Family family =
      GENERATE_COPY(Family{.name = "own::Wide", .estimator = forGpu},
                    Family{.name = "own::Wide", .runsOn = RunsOn::Device, .estimator = forAny},
                    Family{.name = "vpu::Wide", .estimator = forAny});
  Method method = wideMethod();
  method.family = family.name;
  if (GENERATE(false, true)) {
    method.variants = [](const Target&, Type, Type) -> std::vector<Method::Variant> {
      throw std::runtime_error("the target has no lanes");
    };
  }
  Registry registry = builtins();
  registry.addModule("own", [&](Registry& module) {
    module.addKind({.name = "vpu"});
    module.add(family);
    module.addMethod(method);
  });
  const Target tile = ipu2().with({{"tiles", 1}});
  CHECK(planner::Planner(registry, tile).plan(oddMatmul()).cycles() ==
        planner::Planner(builtins(), tile).plan(oddMatmul()).cycles());
}

TEST_CASE("A method that requires another kind of target is passed over", "[machines]") {
  Method method = wideMethod();
  method.variants = [](const Target& target, Type, Type) {
    target.requireKind("vpu");
    return std::vector<Method::Variant>();
  };
  CHECK(contains(oneTilePlannerWith(method).plan(oddMatmul()).passes[0].partition.vertex,
                 "poplin::"));
}

} // namespace
} // namespace vcost::testing
