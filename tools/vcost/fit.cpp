#include "commands/fit.hpp"
#include "calibration/fit/fitter.hpp"
#include "console.hpp"
#include "io/json_writer.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit fitEstimators(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  io::TargetChooser targets = chosenTargets(invocation);
  std::vector<std::string> warnings;
  const std::vector<calibration::Measurement> measurements =
      calibration::readMeasurements(invocation.one("file"), registry, targets, &warnings);
  for (const std::string& warning : warnings) {
    printMessage("warning", warning);
  }
  const calibration::Fits fits = calibration::fitMeasurements(measurements, registry);
  const std::string json = formula::entriesJson(fits.entries);
  present(invocation, {{"--output", [&] { return io::indented(json); }}}, [&] {
    return invocation.has("--json") ? json + '\n' : commands::fitsText(fits.entries);
  });
  for (const std::string& warning : fits.warnings) {
    printMessage("warning", warning);
  }
  return Exit::Success;
}

} // namespace

Command fitCommand() {
  const Options own{
      {"file", Takes::OneRequired, "", "Measurements, as CSV or JSON Lines; - is standard input"},
      {"-o,--output", Takes::One, "FILE", "Write a file for --estimators; - is standard output"},
  };
  return {"fit", "Find a formula for measured cycles", own + sharedOptions(), fitEstimators};
}

} // namespace vcost::cli
