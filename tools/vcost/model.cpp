#include "model.hpp"

#include "commands/model/run.hpp"
#include "commands/spellers.hpp"
#include "console.hpp"
#include "shared_options.hpp"
#include "words/axes.hpp"
#include "words/network.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace vcost::cli {
namespace {

using commands::ModelRequest;

void readNamedValues(const Invocation& invocation, ModelRequest& request) {
  const auto read = [&](const std::string& name, auto& value, auto parse) {
    if (invocation.has(name)) {
      value = parse(name, invocation.one(name));
    }
  };
  read("--type", request.options.element, commands::networkTypeNamed);
  read("--weight-type", request.weightType, commands::storedTypeNamed);
  read("--cache-type", request.cacheType, commands::storedTypeNamed);
  read("--partials-type", request.options.partialsType, commands::floatingTypeNamed);
  read("--memory-proportion", request.options.memoryProportion, parseProportion);
  commands::readTrainingChoices(request, [&](const char* option) {
    const std::string flag = std::string("--") + option;
    return invocation.has(flag) ? std::optional(invocation.one(flag)) : std::nullopt;
  });
}

Exit costModel(const Invocation& invocation) {
  std::vector<std::string> printing{"--json", "--csv", "--dump-graph"};
  std::erase_if(printing, [&](const std::string& flag) { return !invocation.has(flag); });
  if (printing.size() > 1) {
    printMessage("usage", printing[0] + " and " + printing[1] +
                              " both print to standard output; choose one");
    return Exit::BadUsage;
  }
  const Registry registry = chosenRegistry(invocation);
  const ModelRequest request = modelRequest(invocation, registry);
  const commands::ModelResult result =
      commands::runModel(model::Coster(registry, request.targets.front()), request);
  for (const std::string& warning : result.warnings) {
    printMessage("warning", warning);
  }
  const std::map<std::string, commands::ModelResult::Form> forms{
      {"--json", result.json}, {"--csv", result.csv}, {"--dump-graph", result.graphs}};
  present(invocation,
          {{"--html", result.html},
           {"--svg", result.svg},
           {"--trace", result.trace},
           {"--xla-profile", result.xlaProfile}},
          printing.empty() ? result.text : forms.at(printing.front()));
  return Exit::Success;
}

} // namespace

ModelRequest modelRequest(const Invocation& invocation, const Registry& registry) {
  std::vector<commands::Subject> subjects;
  const model::FamilyChoice family{invocation.one("--like"), invocation.one("--family")};
  for (const std::string& path : invocation.all("file")) {
    subjects.push_back(commands::Subject::at(path, family));
  }
  GridReader reader(invocation.has("--target") ? namedTargets(invocation, registry)
                                               : std::vector{commands::usualTarget(subjects)},
                    invocation.all("--set"), ModelRequest::kMostPoints);
  for (const std::string_view name : ModelRequest::kCounts) {
    if (const std::string flag = commands::spellAsFlags(std::array{Hint{std::string(name)}});
        invocation.has(flag)) {
      reader.add(name, invocation.one(flag));
    }
  }
  const commands::Grid& grid = reader.grid();
  ModelRequest request{
      .subjects = std::move(subjects),
      .targets = grid.targets,
      .settings = grid.settings,
      .dims = parseDims(invocation.all("--dim"), grid),
      .counts = grid.axes,
      .bindings = parseBindings(invocation.all("--input"), invocation.all("--value")),
      .options = {.runtime = invocation.one("--runtime"),
                  .useBounds = !invocation.has("--no-bounds"),
                  .keepsPrograms = invocation.has("--programs"),
                  .keepsLaunches = invocation.has("--launches") || invocation.has("--trace") ||
                                   invocation.has("--xla-profile"),
                  .keepsGraphs = invocation.has("--dump-graph"),
                  .speller = commands::spellAsFlags,
                  .hostTransfers = invocation.has("--host-transfers")},
      .trains = invocation.has("--train"),
      .sequenceParallel = invocation.has("--sequence-parallel"),
      .family = family,
      .strict = invocation.has("--strict"),
      .writesXlaProfile = invocation.has("--xla-profile"),
      .listsLaunches = invocation.has("--launches"),
      .plots = invocation.has("--svg"),
      .metric = invocation.one("--plot")};
  readNamedValues(invocation, request);
  const bool sweeps = request.isSweep();
  (sweeps ? request.progress : request.options.progress) = [=](std::size_t done,
                                                               std::size_t total) {
    showProgress(sweeps ? "costing" : "planning", done, total);
  };
  return request;
}

Options deploymentOptions() {
  return {
      {"--batch", Takes::One, "N",
       "Of a language model: sequences at once (default 1). With --train, the samples of a step"},
      {"--concurrency", Takes::One, "N|max", "In its place, the clients of a server"},
      {"--prompt", Takes::One, "N", "Tokens that each is given (default 1024)"},
      {"--generate", Takes::One, "N", "Tokens that each gains (default 128)"},
      {"--weight-type", Takes::One, "TYPE",
       "In which its layers' matrices are stored, such as int4"},
      {"--cache-type", Takes::One, "TYPE", "In which it keeps keys and values, such as fp8"},
      {"--like", Takes::One, "FAMILY", "Cost an unknown model_type as a known one, such as llama"},
      {"--family", Takes::One, "FILE", "Families of your own, in which to look up the model_type",
       Role::Input},
      {"--type", Takes::One, "TYPE", "float, half, bf16, fp8, fp4 or int8 (default: the file's)"},
      {"--runtime", Takes::One, "NAME|FILE",
       "The software, such as compiled, vllm or megatron, each of which is a default",
       Role::NameOrInput},
      {"--devices", Takes::One, "N", "Split each layer over N devices"},
      {"--stages", Takes::One, "N", "Split the layers into a pipeline of N stages"},
      {"--replicas", Takes::One, "N", "Run N copies of all the stages"},
      {"--expert-devices", Takes::One, "N", "Deal whole experts out over N of the devices"},
      {"--train", Takes::Nothing, "", "Cost a step of training"},
      {"--micro-batch", Takes::One, "N", "Its sequences in one pass (default 1)"},
      {"--interleave", Takes::One, "N", "The separate runs of layers in each of its stages"},
      {"--sequence-parallel", Takes::Nothing, "", "Split its tokens too over a layer's devices"},
      {"--shard", Takes::One, "WHAT",
       "What replicas share out: none (default), optimizer, gradients or weights"},
      {"--recompute", Takes::One, "WHAT", "none (default), attention or all"},
      {"--optimizer", Takes::One, "NAME", "adam (default), sgd or none"},
  };
}

Command modelCommand() {
  const Options ofFile{
      {"file", Takes::ManyRequired, "",
       "An ONNX file, an HLO module, a stored graph, or a language model's config.json or its "
       "folder; two are "
       "compared",
       Role::Input},
      {"--dim", Takes::Many, "NAME=N",
       "Bind a symbolic dimension; may be repeated. A range (1:256:x2) or numbers (1,8,32) make a "
       "sweep, here, for each N below and for --set"},
      {"--input", Takes::Many, "NAME=1x3x224x224", "Give an input's shape; may be repeated"},
      {"--value", Takes::Many, "NAME=V", "Give a small input's elements; may be repeated"},
  };
  const Options ofRun{
      {"--host-transfers", Takes::Nothing, "",
       "Add copying the inputs from the host, and the outputs back"},
      {"--partials-type", Takes::One, "TYPE", "In which convolutions and matmuls accumulate"},
      {"--memory-proportion", Takes::One, "X",
       "Of a tile, for a layer's temporaries (default 0.6)"},
      {"--no-bounds", Takes::Nothing, "",
       "Price every plan, for estimators that may beat the peak"},
  };
  const Options ofOutput{
      {"--csv", Takes::Nothing, "", "Print a row for each layer, point or compared operator"},
      {"--launches", Takes::Nothing, "",
       "List each kernel and collective, with its query and its start"},
      {"--trace", Takes::One, "FILE", "Write the launches as a Chrome trace", Role::Output},
      {"--xla-profile", Takes::One, "FILE",
       "Write the time of each instruction of an HLO module, for XLA's scheduler", Role::Output},
      {"--dump-graph", Takes::Nothing, "", "Print the graph as the passes leave it"},
      {"--programs", Takes::Nothing, "",
       "On an IPU, add each layer's partitions and program to JSON"},
      {"--html", Takes::One, "FILE", "Write a report as one page", Role::Output},
      {"--svg", Takes::One, "FILE", "Write the plot of a sweep", Role::Output},
      {"--plot", Takes::One, "METRIC", "What to plot along the first range, such as memory"},
  };
  return {"model", "Cost a whole network or language model, layer by layer",
          ofFile + deploymentOptions() + ofRun + ofOutput + sharedOptions(TargetCount::Several),
          costModel};
}

} // namespace vcost::cli
