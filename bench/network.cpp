// Runs `vcost model` as a user does, from an ONNX file to an HTML report.

#include "io/file.hpp"
#include "tools/networks/networks.hpp"

#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <optional>

namespace vcost::bench {
namespace {

/// Runs a program silently, and returns its peak memory; nothing if it fails.
std::optional<double> megabytesToRun(std::vector<std::string> words) {
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) {
    arguments[i] = words[i].data();
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  rusage usage{};
  if (error != 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
    return std::nullopt;
  }
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
}

void reportOnNetwork(benchmark::State& state, const networks::Model& network) {
  const std::string stem =
      std::filesystem::temp_directory_path() / fmt::format("vcost-bench-{}", getpid());
  const std::string file = stem + ".onnx";
  const std::string page = stem + ".html";
  io::writeFile(file, network.bytes());
  for ([[maybe_unused]] auto _ : state) {
    const std::optional<double> megabytes =
        megabytesToRun({VCOST_PROGRAM, "model", file, "--dim", "N=4", "--target", "ipu21", "--type",
                        "half", "--html", page});
    if (!megabytes) {
      state.SkipWithError("vcost model failed");
      break;
    }
    state.counters["peak MB"] = *megabytes;
  }
  std::filesystem::remove(file);
  std::filesystem::remove(page);
}

/// Its layers all have one shape, so that planning does not hide the cost of each node.
networks::Model residualChain(std::size_t nodes) {
  networks::Model network;
  networks::Graph& graph = network.graph;
  std::string x = graph.input("x", {"N", 256});
  while (graph.nodes.size() < nodes) {
    const std::string product = graph.apply("MatMul", {x, graph.weight({256, 256})});
    const std::string biased = graph.apply("Add", {product, graph.weight({256})});
    x = graph.apply("Add", {graph.apply("Relu", {biased}), x});
  }
  graph.outputs = {x};
  return network;
}

void resnet50Report(benchmark::State& state) { reportOnNetwork(state, networks::resnet50()); }

template <std::size_t Nodes> void chainReport(benchmark::State& state) {
  reportOnNetwork(state, residualChain(Nodes));
}

BENCHMARK(resnet50Report)->Name("Network/ResNet-50")->Iterations(1)->Repetitions(5);
BENCHMARK(chainReport<2'000>)->Name("Nodes/baseline")->Iterations(1)->Repetitions(5);
BENCHMARK(chainReport<20'000>)->Name("Nodes/ten times as many")->Iterations(1)->Repetitions(5);

} // namespace
} // namespace vcost::bench
