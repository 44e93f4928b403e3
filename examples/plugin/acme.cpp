// A module with a new vertex, a better model of a built-in one, a method, operators and a pass.

#include "acme.hpp"

#include <vcost/plugin.hpp>

namespace {

using vcost::Count;
using vcost::Type;

vcost::Estimate clip(const vcost::Vertex& v, const vcost::IpuTarget& ipu, Type type) {
  const Count elements = v.number("data");
  const Count vectors = ceilDiv(elements, ipu.vectorWidth(type) * ipu.workerContexts);
  return {.cycles = 16 + ipu.workerContexts * (8 + 2 * vectors), .flops = 2 * elements};
}

vcost::Estimate withLaunch(const vcost::Vertex& v, const vcost::Target& target) {
  const vcost::Result builtin = v.replaced(target);
  return {.cycles = Count(builtin.cycles) + 33, .flops = builtin.flops};
}

void addAcme(vcost::Registry& registry) {
  registry.add(VCOST_ESTIMATOR_ENTRY(acme, Clip, clip, vcost::oneOf(Type::Half, Type::Float)));
  registry.addOverride(
      VCOST_ESTIMATOR_ENTRY(popnn, NonLinearity1D, withLaunch, Type::Half, "SWISH"));
  acme::addActivations(registry);
  acme::addGatedLinear(registry);
  acme::addMatmul(registry);
}

} // namespace

VCOST_MODULE(acme, addAcme)
