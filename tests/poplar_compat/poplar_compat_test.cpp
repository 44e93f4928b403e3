#include "support/testing.hpp"
#include "vcost/poplar_compat.hpp"

namespace vcost::testing {
namespace {

using poplar::FieldData;
using poplar::VertexIntrospector;
using poplar_compat::addTable;

constexpr std::string_view kPoplarSwish = "popnn::NonLinearity1D<half,SWISH>";

poplar::VertexPerfEstimate MAKE_PERF_ESTIMATOR_NAME(Walk)(const VertexIntrospector& vertex,
                                                          const poplar::Target& target,
                                                          const poplar::Type& type, unsigned unroll,
                                                          bool twice) {
  CODELET_FIELD(neverRead);
  CODELET_FIELD(in);
  CODELET_SCALAR_VAL(setup, unsigned char);
  CODELET_VECTOR_VALS(counts, unsigned);
  CODELET_VECTOR_2D_VALS(worklists, short);
  const auto last = static_cast<unsigned>(worklists.at(1).at(0) + 10);
  return {setup + counts.at(1) + last + in.size() / target.getVectorWidth(type) / unroll,
          twice ? 2 * in.size() : 0};
}

unsigned MAKE_PERF_ESTIMATOR_NAME(Idle)(const VertexIntrospector& /*vertex*/,
                                        const poplar::Target& target) {
  return target.getNumWorkerContexts();
}

poputil::PerfEstimatorTable walkTable() {
  return {CYCLE_ESTIMATOR_ENTRY(acme, Walk, poplar::HALF, 2, true),
          CYCLE_ESTIMATOR_ENTRY(acme, Walk, poplar::FLOAT, 1, false),
          CYCLE_ESTIMATOR_ENTRY_NOPARAMS(acme, Idle)};
}

/// What `read` returns for a query that has only the field "x".
template <typename Read>
auto readThroughPoplar(const Field& x, Read read, Explanation* why = nullptr) {
  std::invoke_result_t<Read, FieldData, poplar::Target> result{};
  Registry registry;
  addTable(registry,
           {{"Probe",
             [&](const VertexIntrospector& vertex, const poplar::Target& target) {
               result = read(vertex.getFieldInfo("x"), target);
               return 1U;
             }}},
           {});
  static_cast<void>(registry.estimate("Probe", {x}, ipu2(), why));
  return result;
}

template <typename T> T poplarScalar(const Value& value, Explanation* why = nullptr) {
  return readThroughPoplar({"x", value}, std::mem_fn(&FieldData::getInitialValue<T>), why);
}

template <typename T> std::vector<T> poplarValues(const Value& value) {
  return readThroughPoplar({"x", value}, std::mem_fn(&FieldData::getInitialValues<T>));
}

std::size_t secondRowSize(const Value& value) {
  return readThroughPoplar({"x", value},
                           [](const FieldData& x, auto /*target*/) { return x[1].size(); });
}

bool blamesX(std::string_view text, const std::function<void()>& action) {
  const Error error = errorOf(action);
  UNSCOPED_INFO(error.what());
  return error.code() == ErrorCode::BadField && error.field() == "x" && mentions(error, text);
}

TEST_CASE("a Poplar table answers under its own names", "[poplar_compat]") {
  Registry registry;
  addTable(registry, walkTable(),
           {.module = "acme",
            .runsOnByFamily = {{"acme::Idle", RunsOn::Worker}},
            .fidelity = Fidelity::Detailed});
  const Fields fields{
      {"in", 800}, {"setup", 20}, {"counts", {1, 3000}}, {"worklists", {{1, 2}, {65533, 0}}}};

  CHECK(registry.vertices("Walk") ==
        std::vector<std::string>{"acme::Walk<half,2,true>", "acme::Walk<float,1,false>"});
  CHECK(registry.resolve("Idle").module() == "acme");
  CHECK(registry.estimate("Walk<f16,2,true>", fields, ipu2()) ==
        Result{20 + 3000 + 7 + 100, 1600, RunsOn::Tile, Fidelity::Detailed});
  CHECK(registry.estimate("Walk<f32,1,false>", fields, ipu2()).cycles == 20 + 3000 + 7 + 400);
  CHECK(registry.bind("Walk<f16,2,true>", ipu2(), {"in"}, {fields.begin() + 1, fields.end()})(8)
            .cycles == 20 + 3000 + 7 + 1);
  CHECK(registry.estimate("Idle", {}, ipu2().with({{"workerContexts", 8}})) ==
        Result{8, 0, RunsOn::Worker, Fidelity::Detailed});
  CHECK(errorOf([&] {
          static_cast<void>(registry.estimate("Idle", {}, Target::named("h100")));
        }).code() == ErrorCode::WrongTarget);
}

TEST_CASE("a Poplar table may list long beside int", "[poplar_compat]") {
  Registry registry;
  addTable(registry,
           {CYCLE_ESTIMATOR_ENTRY(acme, Walk, poplar::UNSIGNED_INT, 1, true),
            CYCLE_ESTIMATOR_ENTRY(acme, Walk, poplar::UNSIGNED_LONG, 1, true)},
           {});
  CHECK(registry.resolve("Walk<unsigned long,1,true>").name() ==
        "acme::Walk<unsigned long,1,true>");
}

TEST_CASE("a faulty Poplar table adds nothing", "[poplar_compat]") {
  Registry registry;
  const auto errorWith = [&](const std::string& name, const poplar::PerfEstimateFunc& function) {
    poputil::internal::PerfEstimatorTable table = walkTable();
    table.emplace_back(name, function);
    return errorOf([&] { addTable(registry, table, {}); }).code();
  };
  CHECK(errorWith("acme::Idle", MAKE_PERF_ESTIMATOR_NAME(Idle)) == ErrorCode::DuplicateVertex);
  CHECK(errorWith("acme::Odd<", MAKE_PERF_ESTIMATOR_NAME(Idle)) == ErrorCode::BadName);
  CHECK(errorWith("acme::Empty", nullptr) == ErrorCode::BadDeclaration);
  CHECK(mentions(errorOf([&] {
                   addTable(registry, walkTable(),
                            {.runsOnByFamily = {{"acme::Idel", RunsOn::Worker}}});
                 }),
                 "did you mean acme::Idle?"));
  CHECK(registry.families().empty());
}

TEST_CASE("a Poplar table replaces estimators only if it says so", "[poplar_compat]") {
  Registry registry = builtins();
  poputil::PerfEstimatorTable table = walkTable();
  table.emplace_back(kPoplarSwish, MAKE_PERF_ESTIMATOR_NAME(Idle));
  CHECK(errorOf([&] { addTable(registry, table, {}); }).code() == ErrorCode::DuplicateVertex);
  addTable(registry, table, {.overrides = true});
  CHECK(registry.estimate(kPoplarSwish, {{"data", 1024}}, ipu2()).cycles == 6);
  CHECK(registry.contains("acme::Idle"));
}

TEST_CASE("a Poplar estimator's failures become errors", "[poplar_compat]") {
  Registry registry;
  addTable(registry,
           {{"Throws", [](auto&, auto&) -> unsigned { throw poputil::poplibs_error("odd rows"); }},
            {"Wraps", [](auto& vertex, auto&) { return vertex.getFieldInfo("in").size() - 3; }}},
           {});
  const auto errorIn = [&](std::string_view vertex) {
    return errorOf([&] { static_cast<void>(registry.estimate(vertex, {{"in", 1}}, ipu2())); });
  };
  CHECK(errorIn("Throws").code() == ErrorCode::EstimatorFailed);
  CHECK(mentions(errorIn("Throws"), "odd rows"));
  CHECK(errorIn("Wraps").code() == ErrorCode::Overflow);
  CHECK(mentions(errorIn("Wraps"), "-2 cycles"));
}

TEST_CASE("FieldData gives values as the vertex stores them", "[poplar_compat]") {
  Explanation why;
  CHECK(poplarScalar<short>(65533, &why) == -3);
  CHECK(why.notes == std::vector<std::string>{"field 'x' is 65533, which is -3 in 16 signed bits"});
  CHECK(poplarScalar<short>(-32768) == -32768);
  CHECK(poplarScalar<unsigned short>(65535) == 65535);
  CHECK(poplarScalar<std::int64_t>(INT64_MIN) == INT64_MIN);
  CHECK(poplarScalar<std::uint64_t>(UINT64_MAX) == UINT64_MAX);
  CHECK(poplarScalar<unsigned>(true) == 1);
  CHECK(poplarScalar<bool>(1));
  CHECK(poplarScalar<float>(-0.5) == -0.5F);
  CHECK(poplarScalar<RunsOn>(1) == RunsOn::Worker);
  CHECK(poplarValues<short>({5, 65533}) == std::vector<short>{5, -3});
  CHECK(poplarValues<float>({5, 2}) == std::vector<float>{5, 2});
  CHECK(secondRowSize({64, 7}) == 7);
  CHECK(secondRowSize({{1, 2}, {3, 4, 5}}) == 3);
}

TEST_CASE("FieldData names a field that it cannot read", "[poplar_compat]") {
  CHECK(blamesX("is missing", [] { poplarScalar<int>(Value()); }));
  CHECK(blamesX("is missing", [] {
    readThroughPoplar({"y", 1}, [](const FieldData& x, auto /*target*/) { return x.size(); });
  }));
  CHECK(blamesX("the most is 65535", [] { poplarScalar<short>(65536); }));
  CHECK(blamesX("the least is -32768", [] { poplarScalar<short>(-32769); }));
  CHECK(blamesX("0 or more", [] { poplarScalar<unsigned>(-1); }));
  CHECK(blamesX("whole number", [] { poplarScalar<int>(1.5); }));
  CHECK(blamesX("whole number", [] { poplarScalar<int>({1, 2}); }));
  CHECK(blamesX("true or false", [] { poplarScalar<bool>(2); }));
  CHECK(blamesX("ends at 3.4", [] { poplarScalar<float>(1e39); }));
  CHECK(blamesX("holds 256", [] { poplarValues<unsigned char>({1, 256}); }));
  CHECK(blamesX("a list, such as [4]", [] { poplarValues<int>(4); }));
  CHECK(blamesX("a list of lists", [] { poplarValues<std::vector<int>>({1, 2}); }));
  CHECK(blamesX("a list, such as [4]", [] { secondRowSize(4); }));
  CHECK(blamesX("needs at least 2", [] { secondRowSize(std::vector<std::uint64_t>{4}); }));
}

TEST_CASE("FieldData gives layouts, with or without a value", "[poplar_compat]") {
  using poplar::layout::Vector;
  const auto inner = [](Layouts layouts) {
    return readThroughPoplar({"x", Value(), layouts}, [](const FieldData& x, auto /*target*/) {
      return x.getProfilerVectorLayout(1);
    });
  };
  const auto listCosts = [](Layouts layouts) {
    return readThroughPoplar({"x", Value(), layouts}, [](const FieldData& x, auto /*target*/) {
      return std::vector{poputil::getUnpackCost(x.getProfilerVectorListLayout()),
                         poputil::getVectorListDeltaUnpackCost(x.getProfilerVectorListLayout())};
    });
  };
  const auto [given, seen, cost] =
      GENERATE(table<Layout, Vector, unsigned>({{Layout::OnePtr, Vector::OnePtr, 0},
                                                {Layout::Span, Vector::Span, 0},
                                                {Layout::ShortSpan, Vector::ShortSpan, 2},
                                                {Layout::ScaledPtr32, Vector::ScaledPtr32, 2},
                                                {Layout::ScaledPtr64, Vector::ScaledPtr64, 1},
                                                {Layout::ScaledPtr128, Vector::ScaledPtr128, 1}}));
  CHECK(inner({Layout::Span, given}) == seen);
  CHECK(poputil::getUnpackCost(seen) == cost);
  CHECK(inner({}) == Vector::OnePtr);
  CHECK(listCosts({}) == std::vector<std::uint64_t>{5, 2});
  CHECK(listCosts(Layout::DeltaN) == std::vector<std::uint64_t>{2, 3});
  CHECK(blamesX("is not a vector list", [&] { inner(Layout::DeltaN); }));
  CHECK(blamesX("is a vector list", [&] { listCosts(Layout::Span); }));
}

TEST_CASE("poplar::Target and templateVertex agree with vcost", "[poplar_compat]") {
  const Target wide = ipu2().with({{"dataPathWidth", 128}});
  const poplar::Target target(wide);
  CHECK(target.getHalfVectorWidth() == 8);
  CHECK(target.getFloatVectorWidth() == 4);
  CHECK(target.getNumTiles() == 1472);
  CHECK(target.getFp16InFp32OutConvUnitsPerTile() == 8);
  CHECK(poplar::Target::getTypeSize(poplar::LONGLONG) == 8);
  CHECK(poplar::Target::getConvUnitInputLoadElemsPerCycle(poplar::QUARTER) == 8);
  CHECK(poplar::Target::getFp32ConvUnitInputLoadElemsPerCycle() == 2);
  CHECK(target.getWeightsPerConvUnit(poplar::HALF) == 16);
  CHECK(target.getWeightsPerConvUnit(poplar::FLOAT) == 8);
  CHECK(poplar::Target::getNumStrideBits() == 10);
  CHECK(poplar::Target::getTypeSize(poplar::UNSIGNED_LONG) == 4);
  CHECK(poplar::LONG != poplar::INT);
  CHECK(poputil::templateVertex("a::B", poplar::LONG, poplar::UNSIGNED_LONG) ==
        "a::B<long,unsigned long>");
  CHECK(poputil::templateVertex("a::B") == "a::B");
  CHECK(poputil::templateVertex("a::B", poplar::UNSIGNED_INT, -1, false, "C", std::string("D")) ==
        "a::B<unsigned int,-1,false,C,D>");
}

} // namespace
} // namespace vcost::testing
