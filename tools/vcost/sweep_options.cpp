#include "sweep_options.hpp"

#include "console.hpp"

namespace vcost::cli {

Options sweepOptions(const std::string& metrics) {
  return {{"--csv", Takes::Nothing, "", "Print CSV"},
          {"--svg", Takes::One, "FILE", "Write a plot along the first range", Role::Output},
          {"--plot", Takes::One, "METRIC", metrics}};
}

bool isSweep(const Invocation& invocation, const commands::Grid& grid) {
  return grid.size() != 1 || invocation.has("--csv") || invocation.has("--svg");
}

Exit presentSweep(const Invocation& invocation, const commands::Sweep& outline,
                  const std::function<commands::Sweep()>& run, commands::Plot plot) {
  plot.y = invocation.one("--plot", plot.y);
  if (invocation.has("--svg")) {
    commands::checkPlot(outline, plot);
  }
  const commands::Sweep sweep = run();
  for (const std::string& warning : sweep.warnings) {
    printMessage("warning", warning);
  }
  present(invocation, {{"--svg", [&] { return commands::sweepSvg(sweep, plot); }}}, [&] {
    if (invocation.has("--json")) {
      commands::writeSweepJson(sweep, print);
    } else if (invocation.has("--csv")) {
      commands::writeSweepCsv(sweep, print);
    } else if (!invocation.has("--svg")) {
      commands::writeSweepText(sweep, print);
    }
    return std::string();
  });
  return Exit::Success;
}

} // namespace vcost::cli
