// A series reuses and resizes compiled passes. The truth is a request whose graphs are kept, since
// each of its passes is then compiled for itself.

#include "network/request_series.hpp"

#include "commands/model/network_report.hpp"
#include "support/testing.hpp"
#include "vcost/work/rewriter.hpp"

#include <fmt/core.h>

#include <set>

namespace vcost::testing::series {
namespace {

using namespace model;

LanguageModel configNamed(std::string_view name) {
  return LanguageModel::fromFile(fmt::format("{}/configs/{}.json", VCOST_TEST_DATA, name));
}

/// With every layer and launch, and without the advice that a series leaves out.
std::string jsonOf(NetworkCost cost) {
  std::erase(cost.warnings, std::exchange(cost.misfit, {}));
  commands::NetworkReport report{.name = "model", .listsLaunches = true};
  report.setCosts({std::move(cost)});
  return commands::networkJson(report);
}

void checkSeries(const LanguageModel& language, const Registry& registry, const Target& target,
                 Request request, CostOptions options) {
  options.keepsLaunches = true;
  CostOptions alone = options;
  alone.keepsGraphs = true;
  RequestSeries series(language, registry, target);
  // They cross windows of 4,096 and the chunks of 8,192, and have sizes of one.
  for (const auto& [prompt, generate] :
       {std::pair(100U, 9U), {1U, 1U}, {4090U, 40U}, {100U, 5000U}, {20000U, 2U}}) {
    for (const unsigned batch : {2U, 7U, 1U, 3U, 90U}) {
      CAPTURE(prompt, generate, batch);
      request.batch = batch * options.replicas;
      request.prompt = prompt;
      request.generate = generate;
      REQUIRE(jsonOf(series.costOf(request, options)) ==
              jsonOf(costOf(language, request, registry, target, alone)));
    }
  }
}

TEST_CASE("A request in a series costs what it does alone", "[network]") {
  const auto [name, target, devices, stages] =
      GENERATE(table<std::string, std::string, std::uint64_t, std::uint64_t>({
          {"llama2-70b", "h200", 16, 1},
          {"llama2-7b", "tpu_v5p", 2, 1},
          {"mistral-7b", "a100", 1, 3},
          {"gemma2-2b", "h100", 4, 1},
          {"qwen3-30b-a3b", "b200", 2, 1},
          {"gpt2", "mi300x", 1, 1},
      }));
  CAPTURE(name);
  checkSeries(configNamed(name), builtins(), Target::named(target), {},
              {.devices = devices, .stages = stages});
}

TEST_CASE("So does one whose experts are dealt out, or whose types are narrow", "[network]") {
  checkSeries(configNamed("mixtral-8x7b"), builtins(), Target::named("h200"), {.expertDevices = 8},
              {.devices = 4, .replicas = 2});
  checkSeries(configNamed("phi3-mini"), builtins(), Target::named("h200"),
              {.weightType = Element::S4, .cacheType = Element::F8}, {.runtime = "eager"});
}

TEST_CASE("Each pass of a series copies its own inputs from the host", "[network]") {
  checkSeries(configNamed("qwen3-0.6b"), builtins(), Target::named("h100"), {},
              {.hostTransfers = true});
}

TEST_CASE("A user's pass sees each step of a series with its own shapes", "[network]") {
  std::set<Shape> seen;
  Registry registry = builtins();
  registry.addModule("watcher", [&](Registry& into) {
    into.addPass({"watch", [&](const Rewriter& graph) {
                    for (const Operation* operation : graph.operations()) {
                      if (operation->is("attention")) {
                        seen.insert(graph.shapeOf(operation->input(1)));
                      }
                    }
                  }});
  });
  const LanguageModel language = configNamed("gpt2");
  RequestSeries series(language, registry, Target::named("h100"));
  std::set<Shape> expected;
  for (std::uint64_t batch = 1; batch != 9; ++batch) {
    static_cast<void>(series.costOf({.batch = batch, .prompt = 10, .generate = 3}, {}));
    for (const std::uint64_t keys : {10U, 11U, 12U}) {
      expected.insert({batch, 12, keys, 64});
    }
  }
  CHECK(seen == expected);
}

} // namespace
} // namespace vcost::testing::series
