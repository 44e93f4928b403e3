#include "commands/plan.hpp"
#include "commands/batch.hpp"
#include "console.hpp"
#include "machines/ipu/planner/plan_json.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "machines/ipu/program/program_json.hpp"
#include "shared_options.hpp"
#include "words/problem.hpp"

namespace vcost::cli {
namespace {

planner::SearchOptions searchOptions(const Invocation& invocation) {
  return {.top = invocation.count("--top", 1), .useBounds = !invocation.has("--no-bounds")};
}

Exit presentPlan(const Invocation& invocation, const planner::Planner& planner,
                 const planner::Plan& plan) {
  checkTotalFidelity(invocation, plan.fidelity());
  for (const std::string& warning : plan.warnings) {
    printMessage("warning", warning);
  }
  const auto saved = [&] { return commands::planFile(planner, plan); };
  const auto program = [&] { return graph::programJson(planner.lower(plan), planner.target()); };
  present(invocation, {{"--output", saved}, {"--program", program}}, [&] {
    return invocation.has("--json") ? commands::planJson(planner, plan)
                                    : commands::planText(planner, plan);
  });
  return Exit::Success;
}

Exit planOne(std::string_view operation, const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  const planner::Planner planner(registry, chosenTargets(invocation, registry).fallback());
  const planner::Problem problem = parseProblem(operation, invocation.all("keys"));
  return presentPlan(invocation, planner, planner.plan(problem, searchOptions(invocation)));
}

Exit planBatch(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  const planner::SearchOptions options = searchOptions(invocation);
  const auto planLine = [&, targets = chosenTargets(invocation, registry)](
                            io::Json line, io::JsonWriter& result) mutable {
    const planner::Problem problem = planner::readProblem(line);
    const planner::Planner planner(registry, targets.choose(line.find("target")));
    const planner::Plan plan = planner.plan(problem, options);
    checkTotalFidelity(invocation, plan.fidelity());
    planner::writePlan(result, planner, plan);
  };
  // A plan takes long enough to be worth printing by itself.
  io::LineReader input(invocation.one("file"), io::LineReader::Blocks::OneLine);
  return reportBatch(commands::runBatch(input, planLine, print, invocation.count("--jobs", 1)));
}

Exit planAgain(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  const planner::Planner planner(registry, chosenTargets(invocation, registry).fallback());
  planner::Plan plan;
  io::readJsonFile(invocation.one("file"),
                   [&](io::Json saved) { plan = planner::costSavedPlan(planner, saved); });
  return presentPlan(invocation, planner, plan);
}

} // namespace

Command planCommand() {
  const Options search{
      {"--top", Takes::One, "N", "Keep the N best plans of each pass"},
      {"--no-bounds", Takes::Nothing, "",
       "Price every candidate, for estimators that may beat the peak"},
  };
  const Options output{
      {"-o,--output", Takes::One, "FILE", "Save the plan"},
      {"--program", Takes::One, "FILE", "Save its program, for vcost graph"},
  };
  const auto operation = [&](const std::string& name, const std::string& summary,
                             const std::string& keys) {
    const Options problem{{"keys", Takes::ManyRequired, "KEY=VALUE",
                           keys + "; type, partialsType, memoryProportion, passes, accumulate"}};
    return Command{name, summary, problem + search + output + sharedOptions(),
                   [name](const Invocation& invocation) { return planOne(name, invocation); }};
  };
  const Options saved{{"file", Takes::OneRequired, "", "A saved plan"}};
  return {
      .name = "plan",
      .summary = "Find the best partition of a matmul or convolution over tiles",
      .subcommands = {
          operation("matmul", "Plan [m,k] x [k,n]", "m, k, n, groups"),
          operation("conv", "Plan a convolution",
                    "batch, field, kernel, inChannels, outChannels, groups, stride, paddingLower, "
                    "paddingUpper, dilation, inputDilation"),
          {"batch", "Plan one JSON problem a line", batchOptions() + search + sharedOptions(),
           planBatch},
          {"cost", "Cost a saved plan again, on any target", saved + output + sharedOptions(),
           planAgain},
      }};
}

} // namespace vcost::cli
