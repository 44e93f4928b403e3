#include "commands/sweep/sweep_report.hpp"
#include "console.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit sweep(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  commands::SweepRequest request{.vertex = invocation.one("vertex"),
                                 .fields = invocation.all("fields"),
                                 .targets = namedTargets(invocation, registry),
                                 .settings = invocation.all("--set"),
                                 .strict = invocation.has("--strict")};
  addLayouts(invocation, request.layouts);
  const std::string metric = invocation.one("--plot", "cycles");
  if (invocation.has("--svg")) {
    commands::checkPlot(commands::sweepAxes(registry, request), metric);
  }
  const commands::Sweep result = commands::runSweep(registry, request);
  for (const std::string& warning : result.warnings) {
    printMessage("warning", warning);
  }
  present(invocation, {{"--svg", [&] { return commands::sweepSvg(result, metric); }}}, [&] {
    if (invocation.has("--json")) {
      return commands::sweepJson(result);
    }
    if (invocation.has("--csv")) {
      return commands::sweepCsv(result);
    }
    return invocation.has("--svg") ? std::string() : commands::sweepText(result);
  });
  return Exit::Success;
}

} // namespace

Command sweepCommand() {
  const Options own{
      {"vertex", Takes::OneRequired, "", "Its name"},
      {"fields", Takes::Many, "NAME=VALUES",
       "A value, a range (1:64, 0:4096:256, 1:4096:x2) or numbers (4,6,8); so too for --set"},
      layoutOption(),
      {"--csv", Takes::Nothing, "", "Print CSV"},
      {"--svg", Takes::One, "FILE", "Write a plot along the first range"},
      {"--plot", Takes::One, "METRIC", "cycles (default), seconds, flops or flopsPerCycle"},
  };
  return {"sweep", "Estimate a vertex over ranges of fields, targets and target keys",
          own + sharedOptions(TargetCount::Several), sweep};
}

} // namespace vcost::cli
