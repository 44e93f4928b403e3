// An estimator file: saved again, loaded, described and asked.

#include "commands/describe/description.hpp"
#include "formula/estimator_file.hpp"
#include "fuzz/fuzzers/harness.hpp"
#include "io/encoding.hpp"
#include "vcost/fit.hpp"
#include "vcost/modules/popnn.hpp"

#include <algorithm>

namespace vcost::fuzz {
namespace {

/// With one module, since loading copies a registry.
Registry popnnRegistry() {
  Registry registry;
  popnn::addEstimators(registry);
  return registry;
}

void readEstimators(std::string_view input) {
  const std::vector<formula::Entry> entries = formula::parseEntries(io::decodeText(input));
  const std::string saved = formula::entriesJson(entries);
  // Only what `vcost fit` finds is ever saved, and that has no parameters.
  if (std::ranges::all_of(entries, [](const auto& entry) { return entry.parameters.empty(); })) {
    claim("a saved estimator file reads as it was",
          [&] { return formula::entriesJson(formula::parseEntries(saved)) == saved; });
  }

  static const Registry base = popnnRegistry();
  static const Target ipu = smallIpu().with({{"extra.rate", 2.5}});
  Registry registry = base;
  fit::loadEstimators(registry, MemoryFile(input).path());
  for (const formula::Entry& entry : entries) {
    const VertexType vertex = registry.resolve(entry.vertex);
    claimIsJson(commands::descriptionJson(commands::describe(registry, vertex.name())));
    estimateExamples(vertex, vertex.runsOn() == RunsOn::Device ? h100() : ipu);
  }
}

Texts estimatorSeeds() {
  Texts seeds{
      projectFile("examples/fit/by_hand.json"),
      R"-({"estimators":[{"vertex":"acme::A<half,4>","summary":"A kernel","flops":"2*n",)-"
      R"-("cycles":"min(n,3)*max(rows)/floor(target.extra.rate)-(-'a ''b')","fallback":"n+1",)-"
      R"-("ranges":{"n":[1,64],"sum(rows)/n":[0,9]},)-"
      R"-("error":{"rows":9,"median":0.1,"worst":0.2}}]})-",
      R"-({"estimators":[{"vertex":"acme::B","runsOn":"device","fidelity":"measured",)-"
      R"-("cycles":"max(s,r,b)*target.sms+sum(w)/target.clockHz+length(e)","fields":)-"
      R"-({"s":"signed number","r":"real","b":"boolean","w":"list of lists",)-"
      R"-("e":"list or number"}}]})-",
      R"-({"estimators":[{"vertex":"NonLinearity2D<half,SWISH>","fields":{"more":"number"},)-"
      R"-("cycles":"builtin*1.5+more*target.tiles","fallback":"builtin"},)-"
      R"-({"vertex":"popnn::NonLinearity1D<int,SWISH>","cycles":1e3,"fields":{}}]})-"};
  seeds.emplace_back(
      R"-({"tunables":{"s":{"a":{"prior":2,"range":[1,9]}}},"terms":{"t":"tuned.s.a*n"},)-"
      R"-("estimators":[{"vertex":"acme::C<e>","for":{"e":["f16","s8"]},"parts":{"compute":"t"},)-"
      R"-("cycles":"if(n>2,t,bits(e))+default(m,1)+item(w,1,pow(2,is(e,s8)))"}]})-");
  return seeds;
}

} // namespace

Fuzzer estimatorsFuzzer() { return {"estimators", readEstimators, estimatorSeeds}; }

} // namespace vcost::fuzz
