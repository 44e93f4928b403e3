#include "commands/validate.hpp"
#include "console.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit validate(const Invocation& invocation) {
  commands::ValidateRequest request{.files = invocation.all("files"),
                                    .strict = invocation.has("--strict")};
  if (invocation.has("--max-error")) {
    request.tolerance = commands::parseTolerance(invocation.one("--max-error"));
  }
  const Registry registry = chosenRegistry(invocation);
  io::TargetChooser targets = chosenTargets(invocation, registry);
  const commands::ValidateResult result = commands::validate(request, registry, targets);
  const calibration::Validation& validation = result.validation;
  present(invocation, {{"--svg", [&] { return commands::validationSvg(validation); }}}, [&] {
    return invocation.has("--json") ? commands::validationJson(validation)
                                    : commands::validationText(validation);
  });
  printWarnings(validation.warnings);
  for (const std::string& error : result.errors) {
    printMessage("error", error);
  }
  return result.errors.empty() ? Exit::Success : Exit::BadInput;
}

} // namespace

Command validateCommand() {
  const Options own{
      {"files", Takes::ManyRequired, "", "CSV, JSON Lines or a PyTorch trace; - is standard input",
       Role::Input},
      {"--max-error", Takes::One, "PERCENT", "Fail if any estimate is off by more than this"},
      {"--svg", Takes::One, "FILE", "Plot estimates against measurements; - is standard output",
       Role::Output}};
  return {"validate", "Compare estimates with measurements", own + sharedOptions(), validate};
}

} // namespace vcost::cli
