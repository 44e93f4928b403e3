// A placed program: costed, reported, traced and saved again.

#include "fuzz/fuzzers/harness.hpp"
#include "graph/walk.hpp"
#include "query/program_json.hpp"
#include "query/target_chooser.hpp"
#include "report/graph_report.hpp"

namespace vcost::fuzz {
namespace {

void readPlacedProgram(std::string_view input) {
  io::JsonParser parser;
  const io::Json document = parser.parse(input);
  const Target target = query::TargetChooser(smallIpu()).choose(document.find("target"));
  const graph::Program program = query::readProgram(document, target.ipu());
  const graph::ProgramCost cost = graph::costOf(program, builtins(), target);

  static_cast<void>(report::graphText(cost, target));
  claimIsJson(report::graphJson(cost, target));
  attempt([&] { claimIsJson(report::graphTrace(program, cost, target)); });
  claim("a saved program costs the same again", [&] {
    const std::string saved = query::programJson(program, target);
    const graph::Program again = query::readProgram(parser.parse(saved), target.ipu());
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
