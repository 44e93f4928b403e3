#include "commands/calibrate.hpp"
#include "commands/calibrate_runtime.hpp"
#include "console.hpp"
#include "core/text.hpp"
#include "model.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit calibrateRuntime(const Invocation& invocation) {
  for (const char* flag : {"--folds", "--fresh", "--target", "--set"}) {
    if (invocation.has(flag)) {
      printMessage("usage",
                   std::string(flag) + " is for a machine's timings, and not for --runtime");
      return Exit::BadUsage;
    }
  }
  const Command model = modelCommand();
  const auto read = [&](const std::vector<std::string>& words) {
    Invocation run = invocationOf(model, words);
    // A file of runs is data, so only the command line can name code to load.
    if (run.has("--plugin")) {
      throw Error(ErrorCode::BadInput, "a run cannot load a plug-in; give --plugin to calibrate");
    }
    for (const char* flag : {"--plugin", "--estimators", "--profiles"}) {
      if (invocation.has(flag)) {
        run.set(flag, invocation.all(flag));
      }
    }
    Registry registry = chosenRegistry(run);
    commands::ModelRequest request = modelRequest(run, registry);
    request.options.progress = nullptr;
    return std::pair(std::move(request), std::move(registry));
  };
  const std::vector<std::string> files = invocation.all("files");
  const calibration::RuntimeFit fit = commands::calibrateRuntime(
      invocation.one("--runtime"), files, listedNames(invocation, "--fit"), read);
  const std::string note =
      invocation.one("--source", "Calibrated by vcost on " + join(files, ", "));
  present(invocation, {{"--output", [&] { return commands::runtimeFile(fit.runtime, note); }}},
          [&] {
            return invocation.has("--json") ? commands::runtimeFitJson(fit)
                                            : commands::runtimeFitText(fit);
          });
  return Exit::Success;
}

Exit calibrateTarget(const Invocation& invocation) {
  if (invocation.has("--runtime")) {
    return calibrateRuntime(invocation);
  }
  if (invocation.has("--fit")) {
    printMessage("usage", "--fit names the numbers of a runtime, so it needs --runtime");
    return Exit::BadUsage;
  }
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
  printWarnings(calibration.warnings);
  return Exit::Success;
}

} // namespace

Command calibrateCommand() {
  const Options own{
      {"files", Takes::ManyRequired, "", "CSV, JSON Lines or a PyTorch trace; - is standard input",
       Role::Input},
      {"-o,--output", Takes::One, "FILE",
       "Write a file for --target or --runtime; - is standard output", Role::Output},
      {"--folds", Takes::One, "N", "Cross-validate in N parts; 5 by default, and 0 skips it"},
      {"--fresh", Takes::Nothing, "",
       "Start from typical values, not from those that the machine has"},
      {"--runtime", Takes::One, "NAME|FILE",
       "Fit this runtime instead, to files that list the times of whole networks",
       Role::NameOrInput},
      {"--fit", Takes::Many, "KEY",
       "A number of the runtime to fit, such as efficiency.matmul; by default, all that bear on "
       "the times"},
      {"--source", Takes::One, "TEXT",
       "What the file says of the timings; by default, their paths"},
  };
  return {"calibrate", "Fit a machine's or a runtime's numbers to measured times",
          own + sharedOptions(), calibrateTarget};
}

} // namespace vcost::cli
