#include "commands/model/network_report.hpp"
#include "commands/model/request.hpp"
#include "console.hpp"
#include "shared_options.hpp"
#include "words/network.hpp"

namespace vcost::cli {
namespace {

model::CostOptions costOptions(const Invocation& invocation) {
  model::CostOptions options{.progress = [](std::size_t done, std::size_t total) {
    showProgress("planning", done, total);
  }};
  const auto read = [&](const std::string& name, auto& value, auto parse) {
    if (invocation.has(name)) {
      value = parse(name, invocation.one(name));
    }
  };
  read("--type", options.type, commands::floatingTypeNamed);
  read("--partials-type", options.partialsType, commands::floatingTypeNamed);
  read("--memory-proportion", options.memoryProportion, parseProportion);
  return options;
}

Exit costNetwork(const Invocation& invocation) {
  if (invocation.has("--json") && invocation.has("--csv")) {
    printMessage("usage", "--json and --csv both print to standard output; choose one");
    return Exit::BadUsage;
  }
  const Registry registry = chosenRegistry(invocation);
  const commands::ModelRequest request{.path = invocation.one("file"),
                                       .bindings = parseBindings(invocation.all("--dim"),
                                                                 invocation.all("--input"),
                                                                 invocation.all("--value")),
                                       .targets = changedTargets(invocation, registry),
                                       .options = costOptions(invocation)};
  const commands::NetworkReport costed = commands::runModel(registry, request);
  for (const std::string& warning : costed.warnings) {
    printMessage("warning", warning);
  }
  if (invocation.has("--strict")) {
    commands::requireEveryNodeModelled(costed);
  }
  present(invocation, {{"--html", [&] { return commands::networkHtml(costed); }}}, [&] {
    if (invocation.has("--csv")) {
      return commands::networkCsv(costed);
    }
    return invocation.has("--json") ? commands::networkJson(costed) : commands::networkText(costed);
  });
  return Exit::Success;
}

} // namespace

Command modelCommand() {
  const Options own{
      {"file", Takes::OneRequired, "", "An ONNX file; its weights are not needed", Role::Input},
      {"--dim", Takes::Many, "NAME=N", "Bind a symbolic dimension; may be repeated"},
      {"--input", Takes::Many, "NAME=1x3x224x224", "Give an input's shape; may be repeated"},
      {"--value", Takes::Many, "NAME=V", "Give a small input's elements; may be repeated"},
      {"--type", Takes::One, "TYPE", "Of every floating-point tensor (default: the file's)"},
      {"--partials-type", Takes::One, "TYPE", "In which convolutions and matmuls accumulate"},
      {"--memory-proportion", Takes::One, "X",
       "Of a tile, for a layer's temporaries (default 0.6)"},
      {"--csv", Takes::Nothing, "", "Print a row for each layer"},
      {"--html", Takes::One, "FILE", "Write a report as one page", Role::Output},
  };
  return {"model", "Cost a whole network, layer by layer",
          own + sharedOptions(TargetCount::Several), costNetwork};
}

} // namespace vcost::cli
