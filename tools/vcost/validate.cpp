#include "commands/validate.hpp"
#include "console.hpp"
#include "shared_options.hpp"

#include <fmt/core.h>

#include <limits>

namespace vcost::cli {
namespace {

Exit validate(const Invocation& invocation) {
  const double tolerance = invocation.has("--max-error")
                               ? calibration::parseTolerance(invocation.one("--max-error"))
                               : std::numeric_limits<double>::infinity();
  const Registry registry = chosenRegistry(invocation);
  io::TargetChooser targets = chosenTargets(invocation);
  const std::string path = invocation.one("file");
  std::vector<std::string> leftOut;
  calibration::Validation validation = calibration::validate(
      registry, calibration::readMeasurements(path, registry, targets, &leftOut),
      invocation.has("--strict"));
  validation.warnings.insert(validation.warnings.begin(), leftOut.begin(), leftOut.end());
  print(invocation.has("--json") ? commands::validationJson(validation)
                                 : commands::validationText(validation));
  for (const std::string& warning : validation.warnings) {
    printMessage("warning", warning);
  }
  for (const auto& [line, error] : validation.failures) {
    printMessage("error",
                 fmt::format("{}: line {}: {}", calibration::sourceName(path), line, error.what()));
  }
  const std::size_t failed = validation.failures.size();
  const std::size_t total = validation.overall.count + failed;
  if (failed != 0) {
    printMessage("error", fmt::format("{} of {} measurements have no estimate", failed, total));
  }
  const std::size_t beyond = validation.countBeyond(tolerance);
  if (beyond != 0) {
    printMessage("error", fmt::format("{} of {} estimates are off by more than {:g}%", beyond,
                                      validation.overall.count, 100 * tolerance));
  }
  return failed == 0 && beyond == 0 ? Exit::Success : Exit::BadInput;
}

} // namespace

Command validateCommand() {
  const Options own{
      {"file", Takes::OneRequired, "", "Measurements, as CSV or JSON Lines; - is standard input"},
      {"--max-error", Takes::One, "PERCENT", "Fail if any estimate is off by more than this"}};
  return {"validate", "Compare estimates with measurements", own + sharedOptions(), validate};
}

} // namespace vcost::cli
