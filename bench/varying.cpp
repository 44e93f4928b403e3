// The command where much varies: a batch whose target changes, and a sweep of a million points.

#include "process.hpp"

#include <fmt/core.h>

#include <utility>

namespace vcost::bench {
namespace {

constexpr std::size_t kVaryingLines = 100'000;

struct VaryingQuery {
  const char* group;
  /// The members of a query, but for its last field's value.
  const char* start;
  const char* base;
};

/// `clocks` is how many values the target's clock takes in turn; with none, it is not changed.
void batchWithClocks(benchmark::State& state, const VaryingQuery& query, std::size_t clocks) {
  std::string lines;
  for (std::size_t i = 0; i != kVaryingLines; ++i) {
    lines += fmt::format("{{{}{}}}", query.start, 1024 + i % 5000);
    if (clocks != 0) {
      lines += fmt::format(R"(,"target":{{"base":"{}","clockHz":{}}})", query.base,
                           1'000'000'000 + i % clocks);
    }
    lines += "}\n";
  }
  const ScratchFile file(".varying.jsonl", lines);
  timeProcess(state, {VCOST_PROGRAM, "batch", file.path()});
}

[[maybe_unused]] const bool kVaryingRegistered = [] {
  for (const VaryingQuery& query :
       {VaryingQuery{"IpuTargets", R"("vertex":"NonLinearity1D<half,SWISH>","fields":{"data":)",
                     "ipu2"},
        VaryingQuery{"GpuTargets",
                     R"("vertex":"gpu::Matmul<bf16>","fields":{"n":4096,"k":4096,"m":)", "h100"}}) {
    for (const auto& [subject, clocks] : {std::pair<const char*, std::size_t>("baseline", 0),
                                          {"changed, six in turn", 6},
                                          {"changed, each line its own", kVaryingLines}}) {
      benchmark::RegisterBenchmark(fmt::format("{}/{}", query.group, subject).c_str(),
                                   batchWithClocks, query, clocks)
          ->Apply(processRuns<5>);
    }
  }
  return true;
}();

/// No timings calibrate the RTX 4090, so each of its figures comes with a warning.
void batchOnCard(benchmark::State& state, const char* card) {
  std::string lines;
  for (std::size_t i = 0; i != kVaryingLines; ++i) {
    lines +=
        fmt::format(R"({{"vertex":"gpu::Matmul<bf16>","fields":{{"n":4096,"k":4096,"m":{}}}}}{})",
                    1 + i % 5000, '\n');
  }
  const ScratchFile file(".warning.jsonl", lines);
  timeProcess(state, {VCOST_PROGRAM, "batch", file.path(), "--target", card});
}
BENCHMARK_CAPTURE(batchOnCard, , "h100")->Name("Warning/baseline")->Apply(processRuns<5>);
BENCHMARK_CAPTURE(batchOnCard, , "rtx4090")->Name("Warning/on each line")->Apply(processRuns<5>);

/// What merely printing as many rows of numbers takes.
void rowsThroughAwk(benchmark::State& state) {
  timeProcess(state, {"awk", R"(BEGIN { for (i = 1; i <= 1000000; ++i) )"
                             R"(printf "vertex,ipu2,%d,%d,%d,%.17g,tile,detailed\n", )"
                             R"(i, i, 2 * i, i / 1.33e9 })"});
}
BENCHMARK(rowsThroughAwk)->Name("MillionPoints/baseline")->Apply(processRuns<3>);

template <std::size_t Points> void sweepAsCsv(benchmark::State& state) {
  timeProcess(state, {VCOST_PROGRAM, "sweep", "NonLinearity1D<half,SWISH>",
                      fmt::format("data=1:{}", Points), "--csv"});
}
BENCHMARK(sweepAsCsv<1'000'000>)->Name("MillionPoints/as CSV")->Apply(processRuns<5>);
BENCHMARK(sweepAsCsv<100'000>)->Name("Points/baseline")->Apply(processRuns<5>);
BENCHMARK(sweepAsCsv<1'000'000>)->Name("Points/ten times as many")->Apply(processRuns<5>);

} // namespace
} // namespace vcost::bench
