// A placed program: costed, reported, traced and saved again.

#include "commands/graph/graph_report.hpp"
#include "fuzz/fuzzers/harness.hpp"
#include "io/target_chooser.hpp"
#include "machines/ipu/program/program_json.hpp"
#include "machines/ipu/program/walk.hpp"

namespace vcost::fuzz {
namespace {

void readPlacedProgram(std::string_view input) {
  io::JsonParser parser;
  const io::Json document = parser.parse(input);
  const Target target = io::TargetChooser(smallIpu()).choose(document.find("target"));
  const graph::Program program = graph::readProgram(document, target.ipu());
  const graph::ProgramCost cost = graph::costOf(program, builtins(), target);

  static_cast<void>(commands::graphText(cost, target));
  claimIsJson(commands::graphJson(cost, target));
  attempt([&] { claimIsJson(commands::graphTrace(program, cost, target)); });
  claim("a saved program costs the same again", [&] {
    const std::string saved = graph::programJson(program, target);
    const graph::Program again = graph::readProgram(parser.parse(saved), target.ipu());
    return graph::costOf(again, builtins(), target).cycles == cost.cycles;
  });
  // A placement holds each vertex by itself, so a large one is slow.
  if (graph::vertexCount(program) <= 4096) {
    claim("a placement costs what its program does",
          [&] { return graph::Placement(program, builtins(), target).cycles() == cost.cycles; });
  }
}

Texts programSeeds() {
  return {projectFile("examples/balance/program.json"),
          R"({"steps":[{"repeat":2,"name":"outer","steps":[{"repeat":3,"steps":[{"copy":[)"
          R"({"tile":1,"bytes":8,"pattern":"gather"},{"tile":1,"bytes":9,"pattern":"transpose"}]})"
          R"(]},{"exchange":[{"tiles":{"count":2},"sent":4,"receivedJointly":64}]}]}]})",
          R"({"target":"bow","steps":[{"compute":[{"vertex":"ScaledAdd2D<half,half,half,false>",)"
          R"("fields":{"A":[64,7]},"layouts":{"A":"Span"},"tiles":{"first":2,"count":900},)"
          R"("copies":7}],"note":"wide"},{"compute":[]}]})"};
}

} // namespace

Fuzzer programFuzzer() { return {"program", readPlacedProgram, programSeeds}; }

} // namespace vcost::fuzz
