#include "console.hpp"
#include "fitter/fitter.hpp"
#include "io/json_writer.hpp"
#include "report/fit_report.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit fitEstimators(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  query::TargetChooser targets = chosenTargets(invocation);
  std::vector<std::string> warnings;
  const std::vector<query::Measurement> measurements =
      query::readMeasurements(invocation.one("file"), registry, targets, &warnings);
  for (const std::string& warning : warnings) {
    printMessage("warning", warning);
  }
  const fitter::Fits fits = fitter::fitMeasurements(measurements, registry);
  const std::string json = fit::entriesJson(fits.entries);
  present(invocation, {{"--output", [&] { return io::indented(json); }}},
          [&] { return invocation.has("--json") ? json + '\n' : report::fitsText(fits.entries); });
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
