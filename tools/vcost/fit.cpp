#include "commands/fit.hpp"
#include "console.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit fitEstimators(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  io::TargetChooser targets = chosenTargets(invocation, registry);
  const auto warn = [](const std::string& warning) { printMessage("warning", warning); };
  const auto show = [](std::size_t done, std::size_t total) {
    showProgress("fitting: search", done, total);
  };
  const calibration::Fits fits =
      commands::fit({invocation.all("files"), warn, show}, registry, targets);
  present(invocation, {{"--output", [&] { return formula::entriesJson(fits.entries); }}}, [&] {
    return invocation.has("--json") ? commands::fitsJson(fits) : commands::fitsText(fits);
  });
  printWarnings(fits.warnings);
  return Exit::Success;
}

} // namespace

Command fitCommand() {
  const Options own{
      {"files", Takes::ManyRequired, "", "Measurements, as CSV or JSON Lines; - is standard input",
       Role::Input},
      {"-o,--output", Takes::One, "FILE", "Write a file for --estimators; - is standard output",
       Role::Output},
  };
  return {"fit", "Find a formula for measured times", own + sharedOptions(), fitEstimators};
}

} // namespace vcost::cli
