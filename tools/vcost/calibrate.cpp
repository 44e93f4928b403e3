#include "commands/calibrate.hpp"
#include "console.hpp"
#include "core/text.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit calibrateTarget(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  io::TargetChooser targets = chosenTargets(invocation, registry);
  const auto warn = [](const std::string& warning) { printMessage("warning", warning); };
  const commands::CalibrateRequest request{
      .files = invocation.all("files"),
      .isTargetGiven = invocation.has("--target"),
      .options = {.folds = invocation.count("--folds", calibration::CalibrateOptions().folds),
                  .fresh = invocation.has("--fresh"),
                  .onProgress = [](std::size_t done,
                                   std::size_t total) { showProgress("fitting", done, total); }},
      .onLeftOut = warn};
  const calibration::Calibration calibration = commands::calibrate(request, registry, targets);
  const std::string source = invocation.one("--source", join(request.files, ", "));
  present(invocation,
          {{"--output", [&] { return commands::calibratedTargetFile(calibration, source); }}}, [&] {
            return invocation.has("--json") ? commands::calibrationJson(calibration)
                                            : commands::calibrationText(calibration);
          });
  for (const std::string& warning : calibration.warnings) {
    warn(warning);
  }
  return Exit::Success;
}

} // namespace

Command calibrateCommand() {
  const Options own{
      {"files", Takes::ManyRequired, "", "Measurements, as CSV or JSON Lines; - is standard input",
       Role::Input},
      {"-o,--output", Takes::One, "FILE", "Write a file for --target; - is standard output",
       Role::Output},
      {"--folds", Takes::One, "N", "Cross-validate in N parts; 5 by default, and 0 skips it"},
      {"--fresh", Takes::Nothing, "",
       "Start from typical values, not from those that the card has"},
      {"--source", Takes::One, "TEXT",
       "What the file says of the timings; by default, their paths"},
  };
  return {"calibrate", "Fit a GPU's numbers to measured times", own + sharedOptions(),
          calibrateTarget};
}

} // namespace vcost::cli
