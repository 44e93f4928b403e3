#include "client.hpp"

#include <array>
#include <future>

namespace vcost::testing {
namespace {

TEST_CASE_METHOD(Client, "A query gives PopLibs' figures, and its time") {
  CHECK(cycles(kSwish, {{"data", vcostNumber(1024)}}) == 1467);
  CHECK(result.flops == 2048);
  CHECK(result.runsOn == VCOST_RUNS_ON_TILE);
  double clock = 0;
  double seconds = 0;
  ok(vcostTargetNumber(ipu2.get(), "clockHz", &clock));
  ok(vcostResultSeconds(&result, ipu2.get(), &seconds));
  CHECK(seconds == Approx(1467 / clock));

  const Numbers starts{0, 0, 0, 0, 0, 1};
  const Numbers work{0, 0, 0};
  const VcostRow row{work.data(), 3};
  VcostValue out{};
  out.layouts = "ScaledPtr64";
  CHECK(cycles("MaxPooling<float>", {{"initInfo", vcostNumber(1)},
                                     {"chansPerGroupDM1", vcostNumber(3)},
                                     {"numChanGroupsM1", vcostNumber(1)},
                                     {"startPos", vcostList(starts.data(), 6)},
                                     {"workList", vcostRows(&row, 1)},
                                     {"out", out}}) == 937);
}

TEST_CASE_METHOD(Client, "A bad query has a code, a message and a field") {
  fails(estimate("Nothing<", {}), VCOST_BAD_NAME);
  fails(estimate("NonLinearity1E", {}), VCOST_UNKNOWN_VERTEX, "NonLinearity1D");
  fails(estimate(kSwish, {{"data", vcostText("many")}}), VCOST_BAD_INPUT, "'data'");
  fails(estimate(kSwish, {{"data", vcostList(nullptr, 2)}}), VCOST_BAD_INPUT, "null");
  fails(estimate(kSwish, {{nullptr, vcostNumber(1)}}), VCOST_BAD_INPUT, "null");
  VcostError* error = estimate(kSwish, {{"data", vcostSigned(-1)}});
  CHECK(std::string(vcostErrorField(error)) == "data");
  fails(error, VCOST_BAD_FIELD);
}

TEST_CASE_METHOD(Client, "A target comes from JSON, and has its keys changed") {
  const auto own = made(vcostTargetFree, vcostTargetFromJson, R"({"base": "ipu2", "tiles": 4})");
  const CFields keys{{"name", vcostText("mine")},
                     {"extra.banks", vcostReal(2.5)},
                     {"assumeInterleavedMemory", vcostBoolean(true)}};
  const auto changed = made(vcostTargetFree, vcostTargetWith, own.get(), keys.data(), keys.size());
  double number = 0;
  for (const auto& [key, value] : {std::pair("tiles", 4.0), std::pair("extra.banks", 2.5),
                                   std::pair("assumeInterleavedMemory", 1.0)}) {
    ok(vcostTargetNumber(changed.get(), key, &number));
    CHECK(number == value);
  }
  const char* name = nullptr;
  ok(vcostTargetText(changed.get(), "name", &name));
  CHECK(std::string(name) == "mine");
  fails(vcostTargetNumber(own.get(), "extra.banks", &number), VCOST_BAD_TARGET, "extra.banks");
  fails(vcostTargetText(own.get(), "tiles", &name), VCOST_BAD_TARGET);

  VcostTarget* none = own.get();
  fails(vcostTargetFromJson("{", &none), VCOST_BAD_JSON);
  CHECK(none == nullptr);
  fails(vcostTargetLoad(registry.get(), "missing.json", &none), VCOST_IO);
}

TEST_CASE_METHOD(Client, "Every way to call a bound query agrees with a query by name") {
  const std::size_t count = GENERATE(0U, 1U, 2U, 3U, 4U);
  const std::vector<const char*> names{"m", "n", "k", "b"};
  const Numbers sizes{512, 4096, 64, 3};
  CFields fields;
  std::vector<VcostValue> values;
  std::vector<const std::uint64_t*> columns;
  for (std::size_t i = 0; i != names.size(); ++i) {
    fields.push_back({names[i], values.emplace_back(vcostNumber(sizes[i]))});
    columns.push_back(&sizes[i]);
  }
  const char* matmul = "gpu::Matmul<bf16>";
  ok(vcostEstimate(registry.get(), matmul, fields.data(), 4, h100.get(), &result, nullptr));
  const std::uint64_t expected = result.cycles;
  const auto bound = made(vcostBoundFree, vcostBind, registry.get(), matmul, h100.get(),
                          names.data(), count, fields.data() + count, 4 - count);
  registry.reset();
  h100.reset();

  VcostResult called{};
  VcostResult applied{};
  std::uint64_t inColumn = 0;
  VcostColumnResult all{};
  ok(vcostBoundCall(bound.get(), sizes.data(), count, &called));
  ok(vcostBoundApply(bound.get(), values.data(), count, &applied));
  ok(vcostBoundColumn(bound.get(), columns.data(), count, &inColumn, 1, &all));
  CHECK(Numbers{called.cycles, applied.cycles, inColumn} == Numbers(3, expected));
  CHECK(called.flops == 2ULL * 512 * 4096 * 64 * 3);
  CHECK(all.runsOn == VCOST_RUNS_ON_DEVICE);
  fails(vcostBoundCall(bound.get(), sizes.data(), (count + 1) % 4, &called), VCOST_BAD_FIELD);
  fails(vcostBoundCall(bound.get(), Numbers(49).data(), 49, &called), VCOST_BAD_INPUT);
}

TEST_CASE_METHOD(Client, "Threads share a bound query, and each has its own errors") {
  const auto bound = bind(kSwish, {"data"});
  const auto work = [&](std::size_t count) {
    const Numbers sizes{1024, 1024};
    VcostResult own{};
    const Owned<VcostError> error(vcostBoundCall(bound.get(), sizes.data(), count, &own),
                                  vcostErrorFree);
    return std::pair(vcostErrorCode(error.get()), error ? 0 : own.cycles);
  };
  auto bad = std::async(std::launch::async, work, 2U);
  auto good = std::async(std::launch::async, work, 1U);
  CHECK(bad.get().first == VCOST_BAD_FIELD);
  CHECK(good.get().second == 1467);
}

TEST_CASE_METHOD(Client, "A plug-in and an estimator file are loaded") {
  fails(vcostRegistryLoadPlugin(registry.get(), "missing.so"), VCOST_IO);
  ok(vcostRegistryLoadPlugin(registry.get(), VCOST_ACME));
  CHECK(cycles("Clip<half>", {{"data", vcostNumber(1024)}}) == 16 + 6 * (8 + 2 * 43));
  fails(estimate("Clip<half>", {}), VCOST_BAD_FIELD, "data"); // Thrown in the plug-in.
  ok(vcostRegistryLoadEstimators(registry.get(), VCOST_EXAMPLES "/fit/by_hand.json"));
  CHECK(cycles(kSwish, {{"data", vcostNumber(1024)}}) == 1467 + 33 + 82);
}

/// Adds up a field of each kind.
VcostError* sumOfFields(void* /*data*/, VcostVertex* vertex, const VcostTarget* /*target*/,
                        VcostEstimate* estimate) {
  const std::array names{"number", "signed", "real", "boolean", "list", "rows"};
  std::array<VcostValue, 6> v{};
  for (std::size_t i = 0; i != v.size(); ++i) {
    const int kind = VCOST_NUMBER + static_cast<int>(i);
    if (VcostError* error = vcostVertexField(vertex, names[i], kind, &v[i])) {
      return error;
    }
  }
  estimate->cycles = v[0].as.number + static_cast<std::uint64_t>(-v[1].as.signedNumber) +
                     static_cast<std::uint64_t>(v[2].as.real * 200) + 1000 * v[3].as.number +
                     v[4].as.list[v[4].count - 1] + v[5].as.rows[v[5].count - 1].numbers[0];
  return vcostVertexHas(vertex, "odd") ? vcostVertexWarn(vertex, "that is odd") : nullptr;
}

VcostFieldSpec spec(const char* name, int kind) {
  VcostFieldSpec field{};
  field.name = name;
  field.kind = kind;
  return field;
}

VcostEstimator counted(const char* vertex, VcostCallback callback, int& destroyed) {
  VcostEstimator estimator{};
  estimator.vertex = vertex;
  estimator.callback = callback;
  estimator.data = &destroyed;
  estimator.destroy = [](void* data) { ++*static_cast<int*>(data); };
  return estimator;
}

TEST_CASE("A callback reads its declared fields, warns, and is destroyed last") {
  int destroyed = 0;
  Client client;
  std::array specs{spec("number", VCOST_NUMBER), spec("signed", VCOST_SIGNED),
                   spec("real", VCOST_REAL),     spec("boolean", VCOST_BOOLEAN),
                   spec("list", VCOST_LIST),     spec("rows", VCOST_ROWS),
                   spec("odd", VCOST_NUMBER)};
  specs[0].byDefault = vcostNumber(1);
  specs[6].optional = true;
  specs[6].most = 9;
  VcostEstimator sum = counted("acme::Sum<half,2>", sumOfFields, destroyed);
  sum.fields = specs.data();
  sum.fieldCount = specs.size();
  sum.runsOn = "worker";
  sum.fidelity = "detailed";
  ok(vcostRegistryAdd(client.registry.get(), &sum));

  const Numbers numbers{100'000, 10'000};
  const VcostRow row{numbers.data(), 2};
  CFields fields{{"signed", vcostSigned(-10)},
                 {"real", vcostReal(0.5)},
                 {"boolean", vcostBoolean(true)},
                 {"list", vcostList(numbers.data(), 2)},
                 {"rows", vcostRows(&row, 1)}};
  CHECK(client.cycles("Sum<half,2>", fields) == 111'111);
  CHECK(client.result.runsOn == VCOST_RUNS_ON_WORKER);
  CHECK(client.result.fidelity == VCOST_FIDELITY_DETAILED);
  CHECK(!client.result.doubtful);
  auto bound = client.bind("Sum<half,2>", {"signed", "real", "boolean", "list", "rows"});

  fields.push_back({"odd", vcostNumber(10)});
  fails(client.estimate("Sum<half,2>", fields), VCOST_BAD_FIELD, "odd");
  fields.back().value = vcostNumber(9);
  char* warnings = nullptr;
  ok(client.estimate("Sum<half,2>", fields, &warnings));
  CHECK(client.result.doubtful);
  CHECK_THAT(warnings, Catch::EndsWith("that is odd\n"));
  vcostTextFree(warnings);

  client.registry.reset();
  const std::array values{fields[0].value, fields[1].value, fields[2].value, fields[3].value,
                          fields[4].value};
  ok(vcostBoundApply(bound.get(), values.data(), values.size(), &client.result));
  CHECK(client.result.cycles == 111'111);
  CHECK(destroyed == 0);
  bound.reset();
  CHECK(destroyed == 1);
}

VcostError* refuse(void* /*data*/, VcostVertex* /*vertex*/, const VcostTarget* /*target*/,
                   VcostEstimate* /*estimate*/) {
  return vcostErrorCreate(999, "no table", nullptr);
}

TEST_CASE("A callback fails with a message, and one that is refused is destroyed") {
  int destroyed = 0;
  Client client;
  VcostRegistry* registry = client.registry.get();
  VcostEstimator own = counted("acme::Refuse", refuse, destroyed);
  fails(vcostRegistryAdd(nullptr, &own), VCOST_BAD_INPUT, "registry");
  fails(vcostRegistryOverride(registry, &own), VCOST_UNKNOWN_VERTEX);
  own.fidelity = "good";
  fails(vcostRegistryAdd(registry, &own), VCOST_BAD_INPUT, "detailed");
  own.fidelity = nullptr;
  const std::array twice{spec("a", VCOST_NUMBER), spec("a", VCOST_LIST)};
  own.fields = twice.data();
  own.fieldCount = 2;
  fails(vcostRegistryAdd(registry, &own), VCOST_BAD_DECLARATION);
  CHECK(destroyed == 4);

  own.fieldCount = 0;
  ok(vcostRegistryAdd(registry, &own));
  fails(client.estimate("Refuse", {}), VCOST_ESTIMATOR_FAILED, "acme::Refuse: no table");
  fails(vcostRegistryAdd(registry, &own), VCOST_DUPLICATE_VERTEX);
  CHECK(destroyed == 5);
}

TEST_CASE_METHOD(Client, "An override calls the estimator that it replaces") {
  VcostEstimator doubled{};
  doubled.vertex = kSwish;
  doubled.callback = [](void*, VcostVertex* vertex, const VcostTarget* target, VcostEstimate* out) {
    VcostResult old{};
    VcostError* error = vcostVertexReplaced(vertex, target, &old);
    out->cycles = 2 * old.cycles;
    return error;
  };
  ok(vcostRegistryOverride(registry.get(), &doubled));
  CHECK(cycles(kSwish, {{"data", vcostNumber(1024)}}) == 2 * 1467);
}

TEST_CASE_METHOD(Client, "A callback says that a candidate is infeasible, and a column goes on") {
  VcostEstimator estimator{};
  estimator.vertex = "acme::Bounded";
  estimator.callback = [](void*, VcostVertex* vertex, const VcostTarget*, VcostEstimate* estimate) {
    VcostError* error = vcostVertexNumber(vertex, "n", &estimate->cycles);
    return error == nullptr && estimate->cycles > 100
               ? vcostVertexInfeasible(vertex, "n", "it holds 100")
               : error;
  };
  ok(vcostRegistryAdd(registry.get(), &estimator));
  const Numbers n{101, 100};
  const uint64_t* column = n.data();
  Numbers found(n.size());
  VcostColumnResult all{};
  ok(vcostBoundColumn(bind("Bounded", {"n"}).get(), &column, 1, found.data(), n.size(), &all));
  CHECK(found == Numbers{VCOST_INFEASIBLE, 100});
  CHECK(all.infeasible == 1);
  fails(estimate("Bounded", {{"n", vcostNumber(101)}}), VCOST_DOES_NOT_FIT, "it holds 100");
}

} // namespace
} // namespace vcost::testing
