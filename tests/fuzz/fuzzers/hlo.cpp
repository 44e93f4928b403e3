// The text of an HLO module: read, verified and costed.

#include "vcost/hlo.hpp"

#include "fuzz/fuzzers/harness.hpp"

namespace vcost::fuzz {
namespace {

void readHloModule(std::string_view input) {
  const model::NetworkCost cost = model::costOf(model::parseHlo(input), builtins(), h100(),
                                                {.threads = 1, .keepsLaunches = true});
  static_cast<void>(model::xlaProfile(cost));
  claim("its layers take as long as its timeline",
        [&] { return cost.cycles() == cost.timeline.cycles; });
}

Texts hloSeeds() {
  return {projectFile("examples/hlo/layers.hlo"), projectFile("examples/hlo/compiled.hlo"),
          projectFile("tests/data/opcodes.hlo")};
}

} // namespace

Fuzzer hloFuzzer() { return {"hlo", readHloModule, hloSeeds}; }

} // namespace vcost::fuzz
