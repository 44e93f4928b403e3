#include "commands/graph/graph_report.hpp"
#include "console.hpp"
#include "machines/ipu/program/program_json.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit costGraph(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  io::TargetChooser targets = chosenTargets(invocation, registry);
  Target target = targets.fallback();
  graph::Program program;
  io::readJsonFile(invocation.one("file"), [&](io::Json document) {
    if (!invocation.has("--target")) {
      target = targets.choose(document.find("target")).with(chosenSettings(invocation));
    }
    program = graph::readProgram(document, target.ipu());
  });
  const graph::ProgramCost cost = graph::costOf(program, registry, target);
  checkTotalFidelity(invocation, cost.fidelity());
  const auto trace = [&] { return commands::graphTrace(program, cost, target); };
  present(invocation, {{"--trace", trace}}, [&] {
    return invocation.has("--json") ? commands::graphJson(cost, target)
                                    : commands::graphText(cost, target);
  });
  return Exit::Success;
}

} // namespace

Command graphCommand() {
  const Options own{{"file", Takes::OneRequired, "", "A program"},
                    {"--trace", Takes::One, "FILE", "Write a Chrome trace, which Perfetto opens"}};
  return {"graph", "Cost a program whose vertices are placed on tiles", own + sharedOptions(),
          costGraph};
}

} // namespace vcost::cli
