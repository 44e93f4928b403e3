#pragma once

// Benchmarks that read published tables, which the project does not hold.

#include <benchmark/benchmark.h>

#include <functional>
#include <string>
#include <vector>

namespace vcost::bench {

struct DataBenchmark {
  std::string name;
  std::string file; ///< In the folder that `--data=FOLDER` names.
  /// Takes the file's path. It is run for one iteration, and its counters are printed.
  std::function<void(benchmark::State&, const std::string&)> run;
};

using DataBenchmarks = std::vector<DataBenchmark>;

[[nodiscard]] DataBenchmarks collectiveBenchmarks();
[[nodiscard]] DataBenchmarks dotBenchmarks();
[[nodiscard]] DataBenchmarks hloBenchmarks();
[[nodiscard]] DataBenchmarks plannerBenchmarks();

} // namespace vcost::bench
