#include "commands/graph/graph_report.hpp"
#include "console.hpp"
#include "machines/ipu/program/alone.hpp"
#include "machines/ipu/program/program_file.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit costGraph(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  const graph::ProgramFile file = graph::readProgramFile(invocation.one("file"), registry,
                                                         chosenOverride(invocation, registry));
  const graph::Program& program = file.program;
  const Target& target = file.target;
  const graph::ProgramCost cost = graph::costAlone(program, registry, target);
  reportDoubts(invocation, cost.fidelity(), cost.warnings);
  const auto trace = [&] { return commands::graphTrace(program, cost, target); };
  present(invocation, {{"--trace", trace}}, [&] {
    return invocation.has("--json") ? commands::graphJson(cost, target)
                                    : commands::graphText(cost, target);
  });
  return Exit::Success;
}

} // namespace

Command graphCommand() {
  const Options own{
      {"file", Takes::OneRequired, "", "A program", Role::Input},
      {"--trace", Takes::One, "FILE", "Write a Chrome trace, which Perfetto opens", Role::Output}};
  return {"graph", "Cost a program whose vertices are placed on tiles", own + sharedOptions(),
          costGraph};
}

} // namespace vcost::cli
