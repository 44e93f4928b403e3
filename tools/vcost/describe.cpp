#include "console.hpp"
#include "report/description.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit describe(const Invocation& invocation) {
  const report::Description description =
      report::describe(chosenRegistry(invocation), invocation.one("name"));
  print(invocation.has("--json") ? report::descriptionJson(description)
                                 : report::descriptionText(description));
  return Exit::Success;
}

} // namespace

Command describeCommand() {
  const Options own{{"name", Takes::OneRequired, "", "A family, or one of its vertices"}};
  return {"describe", "Show a family's parameters, fields, known slips and an example",
          own + sharedOptions(), describe};
}

} // namespace vcost::cli
