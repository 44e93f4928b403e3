// Runs the benchmarks, then prints each "group/subject" over its "group/baseline", with its goal.
// Times mean little from one machine to the next; ratios within one run carry over. Counters follow
// in a second table, and then the reports that benchmarks leave as their labels.

#include "cases.hpp"
#include "data.hpp"
#include "goals.hpp"
#include "render/table.hpp"
#include "render/units.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

namespace {

class RatioReporter : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.error_occurred) {
        GetErrorStream() << run.benchmark_name() << ": " << run.error_message << '\n';
      } else if (run.run_type == Run::RT_Iteration && run.iterations != 0) {
        // Other load only ever slows a run, so the fastest repetition is the truest.
        const double seconds = run.real_accumulated_time / static_cast<double>(run.iterations);
        double& fastest = fastest_.try_emplace(run.run_name.function_name, seconds).first->second;
        fastest = std::min(fastest, seconds);
        if (!run.report_label.empty()) {
          reports_[run.run_name.function_name] = run.report_label;
        }
        for (const auto& [counter, value] : run.counters) {
          counters_[run.run_name.function_name][counter] = value;
        }
      }
    }
  }

  void Finalize() override {
    vcost::render::Table table("lrrrl");
    table.add({"benchmark", "fastest", "over baseline", "goal", ""});
    for (const auto& [name, seconds] : fastest_) {
      const auto baseline = fastest_.find(name.substr(0, name.find('/')) + "/baseline");
      std::vector<std::string> row{name, vcost::render::withPrefix(seconds, "s")};
      if (baseline != fastest_.end() && baseline->first != name) {
        const double ratio = seconds / baseline->second;
        row.push_back(fmt::format("{:.2f}", ratio));
        if (const std::optional<double> goal = vcost::bench::goalOf(name)) {
          row.insert(row.end(), {fmt::format("{:.2f}", *goal), ratio <= *goal ? "met" : "missed"});
        }
      }
      row.resize(5);
      table.add(std::move(row));
    }
    fmt::print("{}", table.text());
    if (!counters_.empty()) {
      printCounters();
    }
    for (const auto& [name, report] : reports_) {
      fmt::print("\n{}\n{}", name, report);
    }
  }

private:
  void printCounters() const {
    vcost::render::Table table("llr");
    table.add({"benchmark", "counter", "value"});
    for (const auto& [name, counters] : counters_) {
      for (const auto& [counter, value] : counters) {
        table.add({name, counter, fmt::format("{:.4g}", value)});
      }
    }
    fmt::print("\n{}", table.text());
  }

  std::map<std::string, std::map<std::string, double>> counters_;
  std::map<std::string, double> fastest_;
  std::map<std::string, std::string> reports_;
};

/// Removes `flag` and the folder after it from the arguments, and sets `folder` to that.
void takeFolder(int& argc, char** argv, std::string_view flag, std::filesystem::path& folder) {
  int kept = 1;
  for (int i = 1; i < argc; ++i) {
    if (const std::string_view argument = argv[i]; argument.starts_with(flag)) {
      folder = argument.substr(flag.size());
    } else {
      argv[kept++] = argv[i];
    }
  }
  argc = kept;
}

void addDataBenchmarks(const std::filesystem::path& folder,
                       std::initializer_list<vcost::bench::DataBenchmarks> groups) {
  std::set<std::string> missing;
  for (const vcost::bench::DataBenchmarks& group : groups) {
    for (const auto& [name, file, run] : group) {
      if (!folder.empty() && std::filesystem::exists(folder / file)) {
        benchmark::RegisterBenchmark(name.c_str(), run, (folder / file).string())
            ->Iterations(1)
            ->Repetitions(1);
      } else if (missing.insert(file).second) {
        fmt::print(stderr, "Skipping what needs {}: give its folder as --data=FOLDER.\n", file);
      }
    }
  }
}

} // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::filesystem::path data;
  takeFolder(argc, argv, "--data=", data);
  takeFolder(argc, argv, "--cases=", vcost::bench::casesFolder());
  addDataBenchmarks(data, {vcost::bench::collectiveBenchmarks(), vcost::bench::dotBenchmarks(),
                           vcost::bench::hloBenchmarks(), vcost::bench::plannerBenchmarks()});
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  RatioReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  benchmark::Shutdown();
}
