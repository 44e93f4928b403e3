#include "commands/batch.hpp"
#include "commands/plan/plan_sweep.hpp"
#include "commands/plan/report.hpp"
#include "commands/spellers.hpp"
#include "console.hpp"
#include "machines/ipu/planner/alone.hpp"
#include "machines/ipu/planner/plan_file.hpp"
#include "machines/ipu/planner/plan_json.hpp"
#include "machines/ipu/planner/problem_json.hpp"
#include "shared_options.hpp"
#include "sweep_options.hpp"
#include "vcost/program_file.hpp"
#include "words/sweeps.hpp"

namespace vcost::cli {
namespace {

planner::SearchOptions searchOptions(const Invocation& invocation) {
  return {.top = invocation.count("--top", 1), .useBounds = !invocation.has("--no-bounds")};
}

Exit presentPlan(const Invocation& invocation, const Registry& registry,
                 const planner::PlanFile& file) {
  const planner::Plan& plan = file.plan;
  const Target& target = file.target;
  reportDoubts(invocation, plan.fidelity(), plan.warnings);
  const auto program = [&] {
    return graph::ProgramFile{planner::Planner(registry, target).lower(plan), target}.json();
  };
  present(invocation, {{"--output", [&] { return file.json(); }}, {"--program", program}}, [&] {
    return invocation.has("--json") ? commands::planJson(plan, target)
                                    : commands::planText(plan, target);
  });
  return Exit::Success;
}

Exit planSweep(const Invocation& invocation, const Registry& registry,
               commands::PlanSweepRequest request) {
  for (const std::string flag : {"--output", "--program", "--top"}) {
    if (invocation.has(flag)) {
      printMessage("usage",
                   flag + " is for one plan, so it cannot go with a sweep, --csv or --svg");
      return Exit::BadUsage;
    }
  }
  request.grid.progress = [](std::size_t done, std::size_t total) {
    showProgress("planning", done, total);
  };
  return presentSweep(invocation, commands::outlinePlans(request),
                      [&] { return commands::sweepPlans(registry, request); });
}

Exit planOne(const std::string& operation, const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  GridReader reader(namedTargets(invocation, registry), invocation.all("--set"),
                    commands::kMostPlansSwept);
  addProblemKeys(reader, invocation.all("keys"));
  const commands::Grid& grid = reader.grid();
  if (isSweep(invocation, grid)) {
    return planSweep(invocation, registry,
                     {operation, grid, searchOptions(invocation), invocation.has("--strict")});
  }
  const Target target = grid.firstTarget();
  const planner::Problem problem = commands::problemOf(operation, grid.firstValues());
  return presentPlan(
      invocation, registry,
      {planner::planAlone(problem, searchOptions(invocation), registry, target), target});
}

Exit planBatch(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  const planner::SearchOptions options = searchOptions(invocation);
  const auto planLine = [&, targets = chosenTargets(invocation, registry)](
                            io::Json line, io::JsonWriter& result) mutable {
    const planner::Problem problem = planner::readProblem(line);
    const Target& target = targets.choose(line.find("target"));
    const planner::Plan plan = planner::planAlone(problem, options, registry, target);
    reportDoubts(invocation, plan.fidelity());
    planner::writePlan(result, plan, target);
  };
  // A plan takes long enough to be worth printing by itself.
  io::LineReader input(invocation.one("file"), io::LineReader::Blocks::OneLine);
  return reportBatch(commands::runBatch(input, planLine, print, invocation.count("--jobs", 1)));
}

Exit planAgain(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  planner::PlanFile file =
      planner::readPlanFile(invocation.one("file"), registry, chosenOverride(invocation, registry),
                            commands::spellAsFlags);
  planner::warnOfIdleKeys(file.plan, registry, file.target);
  return presentPlan(invocation, registry, file);
}

} // namespace

Command planCommand() {
  const Options search{
      {"--top", Takes::One, "N", "Keep the N best plans of each pass"},
      {"--no-bounds", Takes::Nothing, "",
       "Price every candidate, for estimators that may beat the peak"},
  };
  const Options output{
      {"-o,--output", Takes::One, "FILE", "Save the plan", Role::Output, "file"},
      {"--program", Takes::One, "FILE", "Save its program, for vcost graph", Role::Output},
  };
  const Options swept =
      sweepOptions("cycles (default), seconds, shareOfPeak, tempBytesPerTile or a phase");
  const auto operation = [&](const std::string& name, const std::string& summary,
                             const std::string& keys) {
    const Options problem{
        {"keys", Takes::ManyRequired, "KEY=VALUE",
         keys + "; type, partialsType, memoryProportion, passes, accumulate. Ranges (128:1024:x2) "
                "and numbers (4,6,8) make a sweep; so too for --set"}};
    return Command{name, summary,
                   problem + search + output + swept + sharedOptions(TargetCount::Several),
                   [name](const Invocation& invocation) { return planOne(name, invocation); }};
  };
  const Options saved{{"file", Takes::OneRequired, "", "A saved plan", Role::Input}};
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
          {"cost", "Cost a saved plan again, on its own target or another",
           saved + output + sharedOptions(), planAgain},
      }};
}

} // namespace vcost::cli
