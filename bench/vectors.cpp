// Columns that go through vectors, against a loop of bound queries on the same random sizes.

#include "vcost/builtin.hpp"
#include "vcost/fit.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace vcost::bench {
namespace {

struct SizeRange {
  std::string field;
  double least;
  double most;
};

struct VectorCase {
  std::string name;
  std::string vertex;
  std::vector<SizeRange> varying;
  Fields fixed{};
  std::string target = "h100";
};

std::vector<VectorCase> vectorCases() {
  const std::vector<SizeRange> product{{"m", 1, 16384}, {"n", 1, 16384}, {"k", 1, 16384}};
  const SizeRange batch{"batch", 1, 256};
  const SizeRange tokens{"tokens", 1, 8192};
  const SizeRange keys{"keys", 1, 32768};
  return {
      {"Matmul", "gpu::Matmul<bf16>", product},
      {"Map", "gpu::Map<gelu,bf16>", {{"elements", 1, 1e9}}},
      {"Rows", "gpu::Rows<softmax,bf16>", {{"rows", 1, 1e5}, {"columns", 1, 1e4}}},
      {"Conv",
       "gpu::Conv<f16>",
       {batch, {"inChannels", 1, 1024}, {"outChannels", 1, 1024}},
       {{"field", {56, 56}}, {"kernel", {3, 3}}}},
      {"Attention, decode",
       "gpu::Attention<bf16>",
       {batch, keys},
       {{"queries", 1}, {"heads", 32}, {"kvHeads", 8}, {"headSize", 128}, {"causal", true}}},
      {"Attention, mixed",
       "gpu::Attention<bf16>",
       {{"batch", 1, 16}, keys, {"queries", 1, 4096}},
       {{"heads", 32}, {"headSize", 128}}},
      {"Collective", "gpu::Collective<all-reduce>", {{"bytes", 1, 1e9}, {"devices", 2, 9}}},
      {"Experts",
       "gpu::Experts<bf16>",
       {tokens, {"rows", 8, 1e5}},
       {{"experts", 8}, {"active", 8}, {"hidden", 4096}, {"intermediate", 1024}}},
      {"LatentAttention",
       "gpu::LatentAttention<bf16>",
       {batch, keys},
       {{"heads", 16}, {"latent", 512}, {"rope", 64}}},
      {"StateSpace",
       "gpu::StateSpace<delta,bf16>",
       {batch, tokens},
       {{"heads", 16}, {"stateSize", 128}, {"headSize", 128}}},
      {"CausalConv", "gpu::CausalConv<bf16>", {batch, tokens}, {{"channels", 4096}, {"width", 4}}},
      {"Formula, short", "acme::Short", {{"n", 1, 1e6}}},
      {"Formula, long", "acme::Long", product},
      {"Formula, tuned", "tpu::Matmul<bf16>", product, {}, "tpu_v5p"},
  };
}

constexpr std::string_view kFormulaFile = R"json({"estimators": [
  {"vertex": "acme::Short", "summary": "", "runsOn": "device", "fidelity": "rough",
   "cycles": "40 + 18*ceil(n/24)"},
  {"vertex": "acme::Long", "summary": "", "runsOn": "device", "fidelity": "rough",
   "cycles": "max(m*n*k/2048, (m*k + k*n + m*n)/32) + 300 + 5*ceil(m/128)*ceil(n/128)"}]})json";

/// An iteration is one candidate.
void timeVectorCase(benchmark::State& state, const VectorCase& timed, bool asColumn) {
  constexpr std::size_t kCandidates = 16384;
  std::mt19937_64 random(1);
  std::vector<std::string> names;
  std::vector<std::vector<std::uint64_t>> sizes;
  for (const auto& [field, least, most] : timed.varying) {
    names.push_back(field);
    std::uniform_real_distribution<> logarithm(std::log(least), std::log(most));
    for (std::uint64_t& size : sizes.emplace_back(kCandidates)) {
      size = static_cast<std::uint64_t>(std::exp(logarithm(random)));
    }
  }
  Registry registry = builtinRegistry();
  fit::addEmbeddedEstimators(registry, kFormulaFile);
  const BoundEstimator bound =
      registry.bind(timed.vertex, registry.target(timed.target), names, timed.fixed);
  const std::vector<BoundEstimator::Column> columns(sizes.begin(), sizes.end());
  std::vector<std::uint64_t> cycles(kCandidates);
  std::vector<ValueView> values(columns.size());
  bound.column(columns, cycles);
  while (state.KeepRunningBatch(kCandidates)) {
    if (asColumn) {
      benchmark::DoNotOptimize(bound.column(columns, cycles));
      continue;
    }
    for (std::size_t i = 0; i != kCandidates; ++i) {
      std::ranges::transform(columns, values.begin(), [&](const auto& each) { return each[i]; });
      benchmark::DoNotOptimize(bound.apply(values));
    }
  }
}

[[maybe_unused]] const bool kHasVectorCases = [] {
  for (const VectorCase& each : vectorCases()) {
    const std::string group = "Vectors: " + each.name;
    benchmark::RegisterBenchmark((group + "/baseline").c_str(), timeVectorCase, each, false);
    benchmark::RegisterBenchmark((group + "/in lanes").c_str(), timeVectorCase, each, true);
  }
  return true;
}();

} // namespace
} // namespace vcost::bench
