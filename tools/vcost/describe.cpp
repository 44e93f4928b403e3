#include "commands/describe/description.hpp"
#include "console.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit describe(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  std::optional<Target> target;
  if (invocation.has("--target")) {
    target = chosenTargets(invocation, registry).fallback();
  }
  commands::Description description = commands::describe(registry, invocation.one("name"), target);
  for (const char* flag : {"--target", "--plugin", "--estimators"}) {
    for (const std::string& path : invocation.all(flag)) {
      description.addToExamples(flag, path);
    }
  }
  print(invocation.has("--json") ? commands::descriptionJson(description)
                                 : commands::descriptionText(description));
  return Exit::Success;
}

} // namespace

Command describeCommand() {
  const Options own{{"name", Takes::OneRequired, "", "A family, or one of its vertices"}};
  return {"describe", "Show a family's parameters, fields, known slips and an example",
          own + sharedOptions(), describe};
}

} // namespace vcost::cli
