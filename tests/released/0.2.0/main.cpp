// A client of what vcost 0.2.0 added. Usage, in this folder: released PLUGIN.so
// Lines that start with "model:" hold figures that a better cost model may change.

#include <vcost/builtin.hpp>
#include <vcost/graph.hpp>
#include <vcost/model.hpp>
#include <vcost/modules/gpu.hpp>
#include <vcost/modules/popfloat.hpp>
#include <vcost/modules/popsparse.hpp>
#include <vcost/modules/systolic.hpp>
#include <vcost/plan_file.hpp>
#include <vcost/plugin.hpp>
#include <vcost/program_file.hpp>
#include <vcost/vcost.hpp>

#include <iostream>

using namespace vcost;

namespace {

void useModules() {
  Registry registry;
  for (const auto add : {gpu::addEstimators, systolic::addEstimators, popsparse::addEstimators,
                         popfloat::addEstimators}) {
    add(registry);
  }
  const Target array = registry.target("systolic").with({{"dataflow", "os"}});
  std::cout << "kind: " << array.kind() << ' ' << *array.text("dataflow") << ' '
            << *array.number("rows") << '\n';
  std::cout << "systolic: "
            << registry.estimate("systolic::Matmul<s8>", {{"m", 116}, {"n", 72}, {"k", 100}}, array)
                   .cycles
            << '\n';
  const Target h100 = Target::named("h100");
  std::cout << "element: " << spelling(*parseElement("bfloat16")) << ' ' << bitsOf(Element::S4)
            << ' ' << h100.matrixRate(Element::F8).has_value() << '\n';
  std::cout
      << "model: "
      << registry.estimate("gpu::Matmul<bf16>", {{"m", 512}, {"n", 512}, {"k", 512}}, h100).cycles
      << '\n';
}

void useColumns(const Registry& registry) {
  const std::vector<std::uint64_t> sizes{256, 1024};
  std::vector<std::uint64_t> cycles(sizes.size());
  registry.bind("NonLinearity1D<half,SWISH>", Target::named("ipu2"), {"data"})
      .column({sizes}, cycles);
  std::cout << "column: " << cycles[0] << ' ' << cycles[1] << '\n';
}

void usePlanner(const Registry& registry) {
  const planner::Planner planner(registry, Target::named("ipu2"));
  const planner::Problem problem{planner::Matmul{.m = 256, .k = 256, .n = 256}};
  const planner::Plan plan = planner.plan(problem);
  std::vector<planner::Partition> partitions = plan.partitions();
  std::cout << "method: " << partitions[0].vertex << ' '
            << planner.whyInfeasible(problem, partitions).has_value();
  partitions[0].splits.rows = 1'000'000;
  std::cout << ' ' << planner.whyInfeasible(problem, partitions).has_value() << '\n';

  const std::string saved = planner::PlanFile{plan, planner.target()}.json();
  std::cout << "saved: "
            << (planner::PlanFile::fromJson(saved, registry).plan.cycles() == plan.cycles()) << ' '
            << planner::PlanFile::fromFile("files/plan.json", registry)
                   .target.ipu()
                   .exchangeBytesPerCycle.value()
            << '\n';
  const auto program = graph::ProgramFile::fromFile("files/program.json", registry);
  std::cout << "stated: " << graph::costOf(program.program, registry, program.target).cycles
            << '\n';
}

void useNetworks(const Registry& registry) {
  model::Network network{.name = "two"};
  network.tensors = {{.name = "x", .shape = model::Shape{4, 8}},
                     {.name = "w", .shape = model::Shape{8, 8}, .constant = true},
                     {.name = "y", .shape = model::Shape{4, 8}},
                     {.name = "z", .shape = model::Shape{4, 8}}};
  network.nodes = {
      {.name = "product", .op = "MatMul", .opset = 17, .inputs = {0, 1}, .outputs = {2}},
      {.name = "norm", .op = "com.old.Norm", .opset = 1, .inputs = {2}, .outputs = {3}}};
  network.inputs = {0};
  network.outputs = {3};

  const model::NetworkCost own = model::costOf(network, registry, registry.target("lanes8"));
  std::cout << "own machine: " << own.layers[0].cycles() << ' ' << own.macs() << ' '
            << own.memory.cache << '\n';
  const model::RangeCost range = own.range(1, 1);
  std::cout << "range: " << range.macs << ' ' << range.bytesIn << ' ' << range.bytesOut << '\n';

  const model::Coster coster(registry, Target::named("bow"));
  const model::NetworkCost kept =
      coster.costOf(network, {.element = Element::F16, .keepsPrograms = true});
  std::cout << "layer: " << kept.layers[0].partitions.size() << ' '
            << kept.layers[0].program.empty() << '\n';
  std::cout << "model: "
            << model::costOf(network, registry, Target::named("h100"),
                             {.runtime = "files/runtime.json"})
                   .cycles()
            << '\n';
}

} // namespace

int main(int /*argc*/, char** argv) {
  Registry registry = builtinRegistry();
  loadPlugin(registry, argv[1]);
  useModules();
  useColumns(registry);
  usePlanner(registry);
  useNetworks(registry);
}
