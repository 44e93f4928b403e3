// A table of Poplar estimators in place of built-in ones.

#include "support/testing.hpp"
#include "vcost/planner.hpp"
#include "vcost/poplar_compat.hpp"

#include <map>
#include <random>

namespace vcost::testing {
namespace {

using StoredRows = std::vector<std::vector<std::uint64_t>>;

/// Reads `field` of a vertex as Poplar code would, in the shape that its declaration has.
Value readAsPoplar(const poplar::FieldData& field, FieldKind kind, const poplar::Target& target) {
  switch (kind) {
  case FieldKind::Rows:
    return field.getInitialValues<std::vector<std::uint64_t>>(target);
  case FieldKind::List:
    return field.getInitialValues<std::uint64_t>(target);
  default:
    return field.getInitialValue<std::uint64_t>(target);
  }
}

/// An estimator that knows only the fields which `name` stores, and prices them as vcost does.
poplar::PerfEstimateFunc storedFormOnly(const std::string& name) {
  return [vertex = builtins().resolve(name)](const poplar::VertexIntrospector& introspector,
                                             const poplar::Target& target) {
    Fields stored;
    for (const FieldSpec& spec : *vertex.fields()) {
      if (spec.required) {
        stored.emplace_back(spec.name,
                            readAsPoplar(introspector.getFieldInfo(spec.name), spec.kind, target));
      }
    }
    return poplar::VertexPerfEstimate(vertex.estimate(stored, ipu2()).cycles);
  };
}

/// Every family that takes its work in plain terms is replaced by one that does not.
const Registry& withStoredFormsOnly() {
  static const Registry registry = [] {
    poputil::PerfEstimatorTable table;
    for (const char* family :
         {"ConvPartial1x1Out", "ConvPartialnx1", "ConvPartial1xNSLIC", "ConvPartialHorizontalMac",
          "ConvPartialHorizontalMac1x1", "ConvPartialVerticalMac", "MaxPooling", "SumPooling",
          "MaxPoolingGrad", "MaxPoolingGradientScale", "ContinuousReduce"}) {
      for (const std::string& name : builtins().vertices(family)) {
        table.emplace_back(name, storedFormOnly(name));
      }
    }
    Registry replaced = builtins();
    poplar_compat::addTable(replaced, table, {.overrides = true});
    return replaced;
  }();
  return registry;
}

/// A registry in which `read` sees each query of `vertex`.
template <typename Read> Registry withProbe(const std::string& vertex, const Read& read) {
  Registry registry = builtins();
  const auto probe = [read](const poplar::VertexIntrospector& v, const poplar::Target& target) {
    read(v, target);
    return 1U;
  };
  poplar_compat::addTable(registry, {{vertex, probe}}, {.overrides = true});
  return registry;
}

constexpr const char* kLimitedNx1 = "poplin::ConvPartialnx1<half,half,true,false,16,4,false>";

Fields plainNx1(std::uint64_t positions, std::uint64_t width) {
  return {{"numConvGroups", 1},    {"numInGroups", 2},       {"numOutGroups", 3},
          {"inChansPerGroup", 16}, {"outChansPerGroup", 16}, {"ampKernelHeight", 1},
          {"kernelWidth", 2},      {"outputWidth", width},   {"outputPositions", positions}};
}

TEST_CASE("An estimator for Poplar is given the stored form of plain work", "[poplar_compat]") {
  StoredRows worklists;
  std::vector<std::size_t> numbers;
  const Registry registry = withProbe(kLimitedNx1, [&](const auto& vertex, const auto& target) {
    worklists = vertex.getFieldInfo("worklists")
                    .template getInitialValues<std::vector<std::uint64_t>>(target);
    for (const char* name : {"numOutGroupsM1", "kernelInnerElementsM1", "zerosInfo", "weights"}) {
      numbers.push_back(vertex.getFieldInfo(name).size());
    }
  });
  static_cast<void>(registry.estimate(kLimitedNx1, plainNx1(24, 6), ipu2()));
  // Each worker has 4 positions, and rows of 6 cut every third share in two. Lengths are minus 3.
  const std::vector<std::uint64_t> whole{0, 1, 0};
  const std::vector<std::uint64_t> cut{0, 65535, 0, 0, 65535, 0};
  CHECK(worklists ==
        StoredRows{whole, cut, whole, whole, cut, whole, whole, cut, whole, whole, cut, whole});
  CHECK(numbers == std::vector<std::size_t>{2, 1, 24 * 16, 2 * 3});
}

TEST_CASE("Work that the vertex cannot store is refused", "[poplar_compat]") {
  const auto errorWith = [](std::uint64_t positions, std::uint64_t width) {
    return errorOf([&] {
      static_cast<void>(
          withStoredFormsOnly().estimate(kLimitedNx1, plainNx1(positions, width), ipu2()));
    });
  };
  CHECK(mentions(errorWith(6 * 32771, 1000000), "a run of 32771 positions"));
  CHECK(errorWith(1000000000000, 4).code() == ErrorCode::Limit);
}

TEST_CASE("Plain work and its stored form cost the same", "[poplar_compat]") {
  const std::map<std::string, std::vector<std::string>> plainFields{
      {"ConvPartial1x1Out", {"numConvGroups", "numInGroups", "numOutGroups", "outChansPerGroup"}},
      {"ConvPartialnx1",
       {"numConvGroups", "numInGroups", "numOutGroups", "inChansPerGroup", "ampKernelHeight",
        "kernelHeight", "kernelWidth", "outputWidth", "outputStride"}},
      {"ConvPartial1xNSLIC", {"numConvGroups", "kernelHeight", "kernelWidth", "outputWidth"}},
      {"ConvPartialHorizontalMac",
       {"numConvGroups", "numInGroups", "numOutGroups", "inChansPerGroup", "outChansPerGroup",
        "kernelHeight", "kernelWidth", "outputWidth", "outputStride"}},
      {"ConvPartialHorizontalMac1x1",
       {"numConvGroups", "numInGroups", "numOutGroups", "inChansPerGroup", "outChansPerGroup"}},
      {"ConvPartialVerticalMac", {"numConvGroups", "numInGroups", "kernelHeight", "kernelWidth"}},
      {"MaxPooling", {"numChanGroups", "chansPerGroup", "windowSize", "outputWidth"}}};
  std::mt19937_64 random(Catch::rngSeed());
  for (const auto& [family, varied] : plainFields) {
    const std::vector<std::string> names = builtins().vertices(family);
    for (int i = 0; i != 40; ++i) {
      Fields fields;
      for (const std::string& name : varied) {
        fields.emplace_back(name, 1 + random() % 6);
      }
      if (family == "MaxPooling" || i % 2 == 0) {
        fields.emplace_back("outputPositions", random() % 60);
      } else {
        fields.emplace_back("workerPositions", Value{random() % 20, 0, random() % 20});
      }
      if (family == "ConvPartialnx1") {
        fields.emplace_back("outChansPerGroup", 32);
      } else if (family == "ConvPartial1xNSLIC") {
        fields.emplace_back("inChansPerGroup", 1);
      }
      const std::string& name = names[random() % names.size()];
      INFO(name << ", query " << i);
      CHECK(withStoredFormsOnly().estimate(name, fields, ipu2()).cycles ==
            builtins().estimate(name, fields, ipu2()).cycles);
    }
  }
}

TEST_CASE("The planner works through estimators that know only the stored form",
          "[poplar_compat]") {
  const planner::Problem problem =
      GENERATE(values<planner::Problem>({{.operation = planner::Matmul{96, 128, 64}},
                                         {.operation = planner::Convolution{.field = {12, 12},
                                                                            .kernel = {3, 3},
                                                                            .groups = 16,
                                                                            .inChannels = 16,
                                                                            .outChannels = 16}}}));
  const Target small = ipu2().with({{"tiles", 8}});
  const planner::Plan ours = planner::Planner(builtins(), small).plan(problem);
  const planner::Plan theirs = planner::Planner(withStoredFormsOnly(), small).plan(problem);
  CHECK(theirs.cycles() == ours.cycles());
  CHECK(theirs.fidelity() == Fidelity::Rough);
}

TEST_CASE("An edge that must equal another is implied by it", "[poplar_compat]") {
  const std::string name = "popops::ScaledAdd2D<half,half,half,false>";
  std::size_t secondRow = 0;
  const Registry registry = withProbe(name, [&](const auto& vertex, const auto& /*target*/) {
    secondRow = vertex.getFieldInfo("B")[1].size();
  });
  static_cast<void>(registry.estimate(name, {{"A", {64, 7}}}, ipu2()));
  CHECK(secondRow == 7);
}

TEST_CASE("A Poplar table keeps the units of what it replaces unless it states them",
          "[poplar_compat]") {
  const auto ten = [](const poplar::VertexIntrospector&, const poplar::Target&) { return 10U; };
  const poputil::PerfEstimatorTable table{
      {"popops::Fill<half>", ten}, {"popops::Cast1D<half,float>", ten}, {"acme::New", ten}};
  const auto unitsWith = [&](poplar_compat::TableOptions options) {
    options.overrides = true;
    Registry registry = builtins();
    poplar_compat::addTable(registry, table, options);
    std::vector<RunsOn> units;
    units.reserve(table.size());
    for (const auto& [name, function] : table) {
      units.push_back(registry.resolve(name).runsOn());
    }
    return units;
  };
  using enum RunsOn;
  CHECK(unitsWith({}) == std::vector{Worker, Tile, Tile});
  CHECK(unitsWith({.runsOn = Tile}) == std::vector{Tile, Tile, Tile});
  CHECK(unitsWith({.runsOnByFamily = {{"acme::New", Worker}}}) ==
        std::vector{Worker, Tile, Worker});
  CHECK(poplar_compat::TableOptions().runsOn == Tile);

  Registry registry;
  poplar_compat::addTable(
      registry, table,
      {.fidelity = Fidelity::Detailed, .fidelityByFamily = {{"acme::New", Fidelity::Placeholder}}});
  CHECK(registry.estimate("Fill<half>", {}, ipu2()).fidelity == Fidelity::Detailed);
  CHECK(registry.estimate("New", {}, ipu2()).doubtful);
  CHECK(mentions(errorOf([&] {
                   poplar_compat::addTable(
                       registry, table,
                       {.overrides = true, .fidelityByFamily = {{"acme::Nwe", Fidelity::Rough}}});
                 }),
                 "fidelityByFamily names 'acme::Nwe'"));
}

} // namespace
} // namespace vcost::testing
