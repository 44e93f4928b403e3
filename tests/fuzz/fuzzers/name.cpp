// A vertex name: parsed, resolved or advised on, described, and used as a pattern.

#include "commands/describe/description.hpp"
#include "commands/list.hpp"
#include "fuzz/fuzzers/harness.hpp"

namespace vcost::fuzz {
namespace {

void readName(std::string_view input) {
  if (input.find_first_of("*?") != std::string_view::npos) {
    static_cast<void>(commands::findVertices(builtins(), input, true));
    return;
  }
  const std::string parsed = VertexName::parse(input).text();
  claim("a parsed name parses to itself",
        [&] { return VertexName::parse(parsed).text() == parsed; });
  if (parsed.find('<') == std::string::npos) {
    claimIsJson(commands::descriptionJson(commands::describe(builtins(), input)));
    return;
  }
  const VertexType vertex = builtins().resolve(input);
  claim("a canonical name resolves to itself",
        [&] { return builtins().resolve(vertex.name()).name() == vertex.name(); });
  estimateExamples(vertex, vertex.runsOn() == RunsOn::Device ? h100() : smallIpu());
}

Texts nameSeeds() {
  Texts seeds{" ::NonLinearity1D < f16, swish >", "cast1d<Unsigned Int,fp32>", "pop*::?ill",
              "popops::Reduce"};
  for (const std::string& family : builtins().families()) {
    const Texts vertices = builtins().vertices(family);
    seeds.push_back(vertices.empty() ? family : vertices.back());
  }
  return seeds;
}

} // namespace

Fuzzer nameFuzzer() { return {"name", readName, nameSeeds}; }

} // namespace vcost::fuzz
