// A matmul kernel of one's own, which the planner weighs against the built-in ones.

#include "acme.hpp"

#include <vcost/method.hpp>
#include <vcost/registry.hpp>

#include <vector>

namespace acme {
namespace {

using vcost::Count;
using vcost::Type;
using vcost::planner::Method;

constexpr Count kUnits = 8;
constexpr Count kDepth = 16; ///< Weights in a conv unit.
constexpr Count kMacsPerCycle = 4 * kUnits;

/// It loads the next weights while it multiplies, so the conv units never wait for them.
vcost::Estimate streamMatmul(const vcost::Vertex& v, const vcost::IpuTarget& /*ipu*/) {
  const Count macs = v.number("groups") * v.number("m") * v.number("k") * v.number("n");
  const Count weightLoads = v.number("groups") * v.number("k") / kDepth * v.number("n") / kUnits;
  return {.cycles = 150 + max(macs / kMacsPerCycle, 32 * weightLoads), .flops = 2 * macs};
}

std::vector<Method::Variant> variants(const vcost::Target& /*target*/, Type input, Type partials) {
  if (input != Type::Half || partials != Type::Float) {
    return {};
  }
  return {{.grains = {.inChannels = kDepth, .outChannels = kUnits},
           .macsPerCycle = kMacsPerCycle,
           .convUnits = kUnits}};
}

} // namespace

void addMatmul(vcost::Registry& registry) {
  using vcost::field::number;
  registry.add({.name = "acme::StreamMatmul",
                .summary = "Multiplies halves, [m,k] x [k,n], into float sums",
                .fields = vcost::FieldSpecs{number("groups", "Products"), number("m", "Rows"),
                                            number("k", "Terms in a sum"), number("n", "Columns")},
                .estimator = streamMatmul});
  registry.addMethod({.family = "acme::StreamMatmul",
                      .variants = variants,
                      .fields = {{"groups", &Method::Block::groups},
                                 {"m", &Method::Block::positions},
                                 {"k", &Method::Block::inChannels},
                                 {"n", &Method::Block::outChannels}}});
}

} // namespace acme
