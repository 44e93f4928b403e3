#include "commands/validate.hpp"
#include "console.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit validate(const Invocation& invocation) {
  commands::ValidateRequest request{.file = invocation.one("file"),
                                    .strict = invocation.has("--strict")};
  if (invocation.has("--max-error")) {
    request.tolerance = commands::parseTolerance(invocation.one("--max-error"));
  }
  const Registry registry = chosenRegistry(invocation);
  io::TargetChooser targets = chosenTargets(invocation, registry);
  const auto [validation, errors] = commands::validate(request, registry, targets);
  print(invocation.has("--json") ? commands::validationJson(validation)
                                 : commands::validationText(validation));
  for (const std::string& warning : validation.warnings) {
    printMessage("warning", warning);
  }
  for (const std::string& error : errors) {
    printMessage("error", error);
  }
  return errors.empty() ? Exit::Success : Exit::BadInput;
}

} // namespace

Command validateCommand() {
  const Options own{
      {"file", Takes::OneRequired, "", "Measurements, as CSV or JSON Lines; - is standard input",
       Role::Input},
      {"--max-error", Takes::One, "PERCENT", "Fail if any estimate is off by more than this"}};
  return {"validate", "Compare estimates with measurements", own + sharedOptions(), validate};
}

} // namespace vcost::cli
