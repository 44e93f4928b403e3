#include "commands/estimate.hpp"
#include "console.hpp"
#include "io/field_reader.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit estimate(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  const std::string vertex = invocation.one("vertex");
  const io::TargetChooser targets = chosenTargets(invocation, registry, vertex);
  io::Query query{vertex, &targets.fallback(), {}};
  for (const std::string& assignment : invocation.all("fields")) {
    const auto [name, text] = io::splitAssignment(assignment);
    query.fields.emplace_back(name, io::parseValue(name, text));
  }
  addLayouts(invocation, query.fields);

  const io::Answer answer =
      commands::checkedAnswer(registry, query, targets.original(), invocation.has("--strict"));
  for (const std::string& warning : answer.warnings) {
    printMessage("warning", answer.vertex.name() + ": " + warning);
  }
  const bool explain = invocation.has("--explain");
  print(invocation.has("--json") ? commands::estimateJson(answer, query, explain)
                                 : commands::estimateText(answer, query, explain));
  return Exit::Success;
}

} // namespace

Command estimateCommand() {
  const Options own{
      {"vertex", Takes::OneRequired, "", "Its name: 'popnn::NonLinearity1D<half,SWISH>'"},
      {"fields", Takes::Many, "NAME=VALUE", "Such as data=1024 or 'data=[64,7]'"},
      layoutOption(),
      {"--explain", Takes::Nothing, "", "Say how the figure arose and how far to trust it"},
  };
  return {"estimate", "Estimate one vertex", own + sharedOptions(), estimate};
}

} // namespace vcost::cli
