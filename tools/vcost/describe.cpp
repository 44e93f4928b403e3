#include "commands/describe/description.hpp"
#include "console.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit describe(const Invocation& invocation) {
  commands::Description description =
      commands::describe(chosenRegistry(invocation), invocation.one("name"));
  for (const char* flag : {"--plugin", "--estimators"}) {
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
