// Runs the benchmarks, then prints each "group/subject" over its "group/baseline". Times mean
// little from one machine to the next; ratios within one run carry over.

#include "report/table.hpp"
#include "report/units.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace {

class RatioReporter : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {

    for (const Run& run : runs) {
      if (run.run_type == Run::RT_Iteration && run.iterations != 0) {
        // Other load only ever slows a run, so the fastest repetition is the truest.
        const double seconds = run.real_accumulated_time / static_cast<double>(run.iterations);
        double& fastest = fastest_.try_emplace(run.run_name.function_name, seconds).first->second;
        fastest = std::min(fastest, seconds);
      }
    }
  }

  void Finalize() override {
    vcost::report::Table table("lrr");
    table.add({"benchmark", "fastest", "over baseline"});
    for (const auto& [name, seconds] : fastest_) {
      const auto baseline = fastest_.find(name.substr(0, name.find('/')) + "/baseline");
      const bool compares = baseline != fastest_.end() && baseline->first != name;
      table.add({name, vcost::report::withPrefix(seconds, "s"),
                 compares ? fmt::format("{:.2f}", seconds / baseline->second) : ""});
    }
    fmt::print("{}", table.text());
  }

private:
  std::map<std::string, double> fastest_;
};

} // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  RatioReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
