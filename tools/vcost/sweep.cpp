#include "commands/sweep.hpp"
#include "shared_options.hpp"
#include "sweep_options.hpp"
#include "words/sweeps.hpp"

namespace vcost::cli {
namespace {

Exit sweep(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  commands::SweepRequest request{.vertex = invocation.one("vertex"),
                                 .strict = invocation.has("--strict"),
                                 .needsAllPoints = invocation.has("--svg")};
  GridReader reader(namedTargets(invocation, registry, request.vertex), invocation.all("--set"),
                    request.grid.mostPoints);
  addFields(reader, registry.resolve(request.vertex), invocation.all("fields"));
  request.grid = reader.grid();
  addLayouts(invocation, request.layouts);
  return presentSweep(invocation, commands::outlineSweep(registry, request),
                      [&] { return commands::runSweep(registry, request); });
}

} // namespace

Command sweepCommand() {
  const Options own{
      {"vertex", Takes::OneRequired, "", "Its name"},
      {"fields", Takes::Many, "NAME=VALUES",
       "A value, a range (1:64, 0:4096:256, 1:4096:x2) or numbers (4,6,8); so too for --set"},
      layoutOption(),
  };
  return {"sweep", "Estimate a vertex over ranges of fields, targets and target keys",
          own + sweepOptions("cycles (default), seconds, flops or flopsPerCycle") +
              sharedOptions(TargetCount::Several),
          sweep};
}

} // namespace vcost::cli
