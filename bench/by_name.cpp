// Queries by name against the obvious design: a hash map of std::function, with fields in a map
// keyed by string. The baseline runs the same formulas, looks up only the fields that the cases
// give, and checks nothing.

#include "cases.hpp"
#include "core/instance.hpp"
#include "vcost/builtin.hpp"

#include <benchmark/benchmark.h>

#include <map>
#include <unordered_map>

namespace vcost::bench {
namespace {

using FieldMap = std::unordered_map<std::string, Value>;
using MapEstimator = std::function<Result(const FieldMap&, const Target&)>;
using EstimatorMap = std::unordered_map<std::string, MapEstimator>;

FieldMap mapOf(const Fields& fields) {
  FieldMap map;
  for (const Field& field : fields) {
    map.emplace(field.name(), field.value());
  }
  return map;
}

EstimatorMap mapAround(const Registry& registry, const std::vector<Case>& cases) {
  std::map<std::string, std::map<std::string, std::size_t>> bucketsByVertex;
  for (const Case& each : cases) {
    const Schema& schema = *detail::Instance::of(registry.resolve(each.vertex)).schema;
    auto& buckets = bucketsByVertex[each.vertex];
    for (const Field& field : each.fields) {
      buckets[field.name()] = schema.bucketOf(schema.slotOf(field.name()));
    }
  }
  EstimatorMap estimators;
  for (const auto& [vertex, buckets] : bucketsByVertex) {
    estimators[vertex] = [&instance = detail::Instance::of(registry.resolve(vertex)),
                          reads = std::vector(buckets.begin(), buckets.end())](
                             const FieldMap& fields, const Target& target) {
      detail::Query query(instance.frame, instance.schema->table(), nullptr);
      for (const auto& [name, bucket] : reads) {
        if (const auto found = fields.find(name); found != fields.end()) {
          query.give(bucket, found->second.view());
        }
      }
      return instance.run(query, target);
    };
  }
  return estimators;
}

/// Both designs, with each case's fields in the form that each takes.
struct Mix {
  Mix() : estimators(mapAround(registry, cases)) {
    for (const Case& each : cases) {
      maps.push_back(mapOf(each.fields));
      agree = agree && estimators.at(each.vertex)(maps.back(), each.target) ==
                           registry.estimate(each.vertex, each.fields, each.target);
    }
  }

  Registry registry = builtinRegistry();
  std::vector<Case> cases = poplibsCases();
  EstimatorMap estimators;
  std::vector<FieldMap> maps;
  bool agree = true;
};

template <typename Ask> void overMix(benchmark::State& state, const Ask& ask) {
  static const Mix mix;
  if (!mix.agree) {
    state.SkipWithError("the baseline gives other results than the registry");
    return;
  }
  const auto askAll = [&] {
    for (std::size_t i = 0; i != mix.cases.size(); ++i) {
      benchmark::DoNotOptimize(ask(mix, mix.cases[i], i));
    }
  };
  askAll(); // Warms the caches, which the benchmark before this one has taken over.
  while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(mix.cases.size()))) {
    askAll();
  }
}

void readyByMap(benchmark::State& state) {
  overMix(state, [](const Mix& mix, const Case& each, std::size_t index) {
    return mix.estimators.at(each.vertex)(mix.maps[index], each.target);
  });
}
BENCHMARK(readyByMap)->Name("ByName/baseline");

void readyByRegistry(benchmark::State& state) {
  overMix(state, [](const Mix& mix, const Case& each, std::size_t /*index*/) {
    return mix.registry.estimate(each.vertex, each.fields, each.target);
  });
}
BENCHMARK(readyByRegistry)->Name("ByName/registry");

// A planner's values change, so it makes the fields of each query anew.

void freshByMap(benchmark::State& state) {
  overMix(state, [](const Mix& mix, const Case& each, std::size_t /*index*/) {
    return mix.estimators.at(each.vertex)(mapOf(each.fields), each.target);
  });
}
BENCHMARK(freshByMap)->Name("ByName, making the fields/baseline");

void freshByRegistry(benchmark::State& state) {
  overMix(state, [](const Mix& mix, const Case& each, std::size_t /*index*/) {
    Fields fields;
    fields.reserve(each.fields.size());
    for (const Field& field : each.fields) {
      fields.emplace_back(field.name(), field.value(), field.view().layouts());
    }
    return mix.registry.estimate(each.vertex, fields, each.target);
  });
}
BENCHMARK(freshByRegistry)->Name("ByName, making the fields/registry");

} // namespace
} // namespace vcost::bench
