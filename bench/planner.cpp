// Plans each problem of a file of reference figures, one pass at a time.

#include "calibration/error_statistics.hpp"
#include "data.hpp"
#include "io/line_reader.hpp"
#include "io/target_chooser.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "vcost/builtin.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>

namespace vcost::bench {
namespace {

void planReferenceCases(benchmark::State& state, const std::string& path) {
  const Registry registry = builtinRegistry();
  io::TargetChooser targets(Target::named("ipu2"));
  std::vector<double> milliseconds;
  std::vector<double> errors;
  const auto planLine = [&](std::string_view line, std::size_t /*number*/) {
    io::JsonParser parser;
    const io::Json json = parser.parse(line);
    const planner::Planner planner(registry, targets.choose(json.find("target")));
    planner::Problem problem = planner::readProblem(json);
    double cycles = 0;
    for (const planner::Pass pass : std::vector(problem.passes)) {
      problem.passes = {pass};
      const auto start = std::chrono::steady_clock::now();
      cycles += static_cast<double>(planner.plan(problem).cycles());
      milliseconds.push_back(
          std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
              .count());
    }
    errors.push_back(cycles / json.at("expect").at("cycles").real() - 1);
  };
  for ([[maybe_unused]] auto _ : state) {
    io::LineReader reader(path);
    for (io::LineBlock block; reader.next(block);) {
      io::forEachLine(block, planLine);
    }
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const calibration::ErrorStatistics error = calibration::summarise(errors);
  std::sort(milliseconds.begin(), milliseconds.end());
  state.counters = {{"error %, median", 100 * error.median},
                    {"error %, 90th", 100 * error.percentile90},
                    {"ms a pass, median", milliseconds.at(milliseconds.size() / 2)},
                    {"ms a pass, worst", milliseconds.back()},
                    {"peak MB of the process", static_cast<double>(usage.ru_maxrss) / 1000}};
}

} // namespace

DataBenchmarks plannerBenchmarks() {
  DataBenchmarks all;
  for (const std::string name :
       {"bow-matmul", "ipu2-gemm", "ipu2-fc-training", "ipu2-conv-training"}) {
    all.push_back({"Plan/" + name, name + ".jsonl", planReferenceCases});
  }
  return all;
}

} // namespace vcost::bench
