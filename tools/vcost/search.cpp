#include "commands/model/search.hpp"

#include "console.hpp"
#include "io/json.hpp"
#include "model.hpp"
#include "shared_options.hpp"

namespace vcost::cli {
namespace {

std::optional<double> secondsIn(const Invocation& invocation, const std::string& flag) {
  if (!invocation.has(flag)) {
    return std::nullopt;
  }
  const std::optional<ValueView> seconds = io::parseNumber(invocation.one(flag));
  if (!seconds) {
    commands::rejectOption(flag, invocation.one(flag), "a number of seconds, such as 0.05");
  }
  return seconds->real();
}

Exit searchLayouts(const Invocation& invocation) {
  const Registry registry = chosenRegistry(invocation);
  commands::SearchRequest request{
      modelRequest(invocation, registry), invocation.count("--total-devices", 1),
      secondsIn(invocation, "--first-token-seconds"), secondsIn(invocation, "--token-seconds"),
      listedNames(invocation, "--target")};
  if (request.targetWords.empty()) {
    request.targetWords = {request.model.targets.front().name()};
  }
  for (const char* flag : {"--plugin", "--estimators", "--profiles"}) {
    for (const std::string& path : invocation.all(flag)) {
      request.moreWords.insert(request.moreWords.end(), {flag, path});
    }
  }
  request.model.options.progress = [](std::size_t done, std::size_t total) {
    showProgress("searching", done, total);
  };
  const commands::ModelResult result = commands::runSearch(registry, request);
  for (const std::string& warning : result.warnings) {
    printMessage("warning", warning);
  }
  present(invocation, {{"--html", result.html}},
          invocation.has("--json") ? result.json : result.text);
  return Exit::Success;
}

} // namespace

Command searchCommand() {
  const Options own{
      {"file", Takes::OneRequired, "", "A language model's config.json, or its folder",
       Role::Input},
      {"--total-devices", Takes::OneRequired, "N",
       "The devices to use. The search chooses what is left out below"},
      {"--first-token-seconds", Takes::One, "S", "The most that a server's first token may take"},
      {"--token-seconds", Takes::One, "S", "And each later one"},
      {"--html", Takes::One, "FILE", "Write the layouts, and a plot of them, as one page",
       Role::Output},
  };
  return {"search", "Find the best way to serve or to train a language model on N devices",
          own + deploymentOptions() + sharedOptions(TargetCount::Several), searchLayouts};
}

} // namespace vcost::cli
