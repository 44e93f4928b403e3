// A query by name against the obvious design: a hash map of std::function, with fields in a map
// keyed by string.

#include "opaque.hpp"
#include "popnn/non_linearity.hpp"
#include "vcost/builtin.hpp"

#include <benchmark/benchmark.h>

#include <unordered_map>

namespace vcost::bench {
namespace {

using FieldMap = std::unordered_map<std::string, Value>;
using MapEstimator = std::function<Estimate(const FieldMap&, const Target&)>;

const std::string& swishName() {
  static const std::string name = "popnn::NonLinearity1D<half,popnn::NonLinearityType::SWISH>";
  return name;
}

void oneByMap(benchmark::State& state) {
  const Registry registry = builtinRegistry();
  std::unordered_map<std::string, MapEstimator> estimators;
  for (const std::string& family : registry.families()) {
    for (const std::string& vertex : registry.vertices(family)) {
      estimators[vertex] = nullptr;
    }
  }
  // Like PopLibs' table, an entry holds its template arguments as data.
  estimators[swishName()] = [type = opaque(Type::Half),
                             function = opaque(popnn::NonLinearity::Swish)](const FieldMap& fields,
                                                                            const Target& target) {
    const ValueView& data = fields.at("data").view();
    return popnn::forward1D(target.ipu(), type, function, false, data.size(), data.layouts()[0]);
  };
  const Target target = Target::named("ipu2");
  const FieldMap fields{{"data", 1024}};
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(estimators.at(swishName())(fields, target));
  }
}
BENCHMARK(oneByMap)->Name("OneName/baseline");

void oneByRegistry(benchmark::State& state) {
  const Registry registry = builtinRegistry();
  const Target target = Target::named("ipu2");
  const Fields fields{{"data", 1024}};
  for (const std::string& family : registry.families()) {
    for (const std::string& vertex : registry.vertices(family)) {
      benchmark::DoNotOptimize(registry.resolve(vertex));
    }
  }
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(registry.estimate(swishName(), fields, target));
  }
}
BENCHMARK(oneByRegistry)->Name("OneName/registry");

} // namespace
} // namespace vcost::bench
