// A module with a kind of machine, a target of that kind, and its matmul.

#include <vcost/plugin.hpp>

namespace {

using vcost::Count;
using vcost::Element;
using vcost::TargetKey;

struct Vpu {
  explicit Vpu(const vcost::Target& target) {
    target.requireKind("vpu");
    lanes = Count::floor(target.number("lanes").value_or(1));
    pipelineDepth = Count::floor(target.number("pipelineDepth").value_or(0));
  }

  Count lanes;
  Count pipelineDepth;
};

vcost::Estimate matmul(const vcost::Vertex& v, const Vpu& vpu) {
  const Count rows = (v.has("b") ? v.number("b") : 1) * v.number("m");
  const Count steps = rows * v.number("k");
  return {.cycles = vpu.pipelineDepth + steps * ceilDiv(v.number("n"), vpu.lanes),
          .flops = 2 * steps * v.number("n")};
}

void addVpu(vcost::Registry& registry) {
  using enum TargetKey::Domain;
  registry.addKind({
      .name = "vpu",
      .keys = {TargetKey(PowerOfTwo, "lanes", "Multiply-adds in a cycle").between(1, 4096),
               TargetKey(Whole, "pipelineDepth", "Cycles until the first result").byDefault(12)},
  });
  registry.addTarget({{"name", "vpu256"},
                      {"kind", "vpu"},
                      {"clockHz", 8e8},
                      {"memoryBytesPerSecond", 5e10},
                      {"lanes", 256}});
  registry.add(VCOST_ESTIMATOR_ENTRY(vpu, Matmul, matmul, oneOf(Element::F16, Element::S8)));
}

} // namespace

VCOST_MODULE(vpu, addVpu)
