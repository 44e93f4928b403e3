#include "commands/targets.hpp"
#include "console.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

Exit showTargets(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  const bool asJson = invocation.has("--json");
  if (!invocation.has("name") && !invocation.has("--target") && !invocation.has("--set")) {
    print(asJson ? commands::namedTargetsJson(registry) : commands::namedTargetsText(registry));
    return Exit::Success;
  }
  const std::string name = invocation.one("name", invocation.one("--target", "ipu2"));
  const Target target = loadTarget(registry, name).with(chosenSettings(invocation));
  print(asJson ? commands::targetJson(target)
               : commands::targetText(target) + commands::calibratedSetsText(registry, target));
  return Exit::Success;
}

} // namespace

Command targetsCommand() {
  const Options own{
      {"name", Takes::One, "NAME|FILE", "The target to show; with --json, as a target file"}};
  return {"targets", "List the built-in targets, or show the keys of one", own + sharedOptions(),
          showTargets};
}

} // namespace vcost::cli
