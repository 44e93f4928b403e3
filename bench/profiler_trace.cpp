// Reading a profiler's trace: the peak memory over the size of the file, which should be at most 5.

#include "process.hpp"

#include <fmt/core.h>

namespace vcost::bench {
namespace {

/// Denser than a real one: it has no white space, and no event that the reader can pass over.
std::string denseTrace(std::size_t calls, std::size_t shapes) {
  std::string text = R"({"traceEvents":[)";
  for (std::size_t i = 0; i != calls; ++i) {
    text += fmt::format(
        R"({{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":1,"tid":1,"ts":{0}0,"dur":9,"args":)"
        R"({{"Input type":["float","float"],"Input Dims":[[{1},64],[64,64]]}}}},)"
        R"({{"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":{0}2,)"
        R"("dur":2,"args":{{"correlation":{0}}}}},)"
        R"({{"ph":"X","cat":"kernel","name":"sgemm","pid":0,"tid":7,"ts":{0}4,"dur":5,)"
        R"("args":{{"device":0,"correlation":{0}}}}},)",
        i + 1, 1 + i % shapes);
  }
  text.back() = ']';
  return text + '}';
}

template <std::size_t Shapes> void validateTrace(benchmark::State& state) {
  const std::string text = denseTrace(100'000, Shapes);
  const ScratchFile file(".json", text);
  for ([[maybe_unused]] auto iteration : state) {
    const ProcessUse use = runProcess({VCOST_PROGRAM, "validate", file.path(), "--target", "h100"});
    state.SetIterationTime(use.seconds);
    state.counters["memoryOverFile"] = 1024 * use.kilobytes / static_cast<double>(text.size());
  }
}

BENCHMARK(validateTrace<1000>)->Name("ProfilerTrace/1,000 shapes")->Apply(processRuns<1>);
BENCHMARK(validateTrace<100'000>)->Name("ProfilerTrace/no shape twice")->Apply(processRuns<1>);

} // namespace
} // namespace vcost::bench
