// A plug-in of vcost 0.2.0, with a kind of machine, a planner method and an operator.

#include <vcost/kind.hpp>
#include <vcost/method.hpp>
#include <vcost/operator.hpp>
#include <vcost/plugin.hpp>

namespace {

using vcost::Count;
using vcost::TargetKey;
using vcost::planner::Method;
using namespace vcost::model;

struct Lanes {
  explicit Lanes(const vcost::Target& target)
      : count(Count::floor(target.number("lanes").value_or(1))) {}

  Count count;
};

vcost::Estimate laneMatmul(const vcost::Vertex& v, const Lanes& lanes) {
  return {.cycles = 10 + v.number("m") * v.number("k") * ceilDiv(v.number("n"), lanes.count)};
}

void addKind(vcost::Registry& registry) {
  registry.addKind(
      {.name = "lanes",
       .keys = {
           TargetKey(TargetKey::Domain::Whole, "lanes", "Lanes").between(1, 512).byDefault(8)}});
  registry.addTarget(
      {{"name", "lanes8"}, {"kind", "lanes"}, {"clockHz", 1e9}, {"memoryBytesPerSecond", 1e10}});
  registry.add(VCOST_ESTIMATOR_ENTRY(lanes, Matmul, laneMatmul,
                                     oneOf(vcost::Element::F16, vcost::Element::F32)));
}

void addMethod(vcost::Registry& registry) {
  using vcost::field::number;
  registry.add(
      {.name = "old::Block",
       .fields = vcost::FieldSpecs{number("macs", "Multiply-adds")},
       .estimator = [](const vcost::Vertex& v, const vcost::IpuTarget&) -> vcost::Estimate {
         return {.cycles = 1 + v.number("macs") / 1000};
       },
       .occupies = vcost::Occupies::WholeTile});
  registry.addMethod(
      {.family = "old::Block",
       .variants = [](const vcost::Target&, vcost::Type,
                      vcost::Type) { return std::vector<Method::Variant>{{.macsPerCycle = 1000}}; },
       .fields = {{"macs", [](const Method::Block& b) {
                     return vcost::Value(b.groups * b.positions * b.inChannels * b.outChannels);
                   }}}});
}

void addOperator(vcost::Registry& registry) {
  registry.addOperator(
      {.name = "com.old.Norm",
       .shapes = [](const Site& site) { return std::vector<Tensor>{site.input()}; },
       .lowering = [](const Site& site) -> Work {
         const auto type = site.typeOf(site.input());
         const work::Rows rows{
             .kind = work::Rows::Kind::RmsNorm, .type = type, .rows = 4, .columns = 8};
         const work::Attention attention{
             .type = type, .queries = 4, .keys = 4, .headSize = 8, .causal = true};
         return {work::Repeat{2, {rows}}, attention};
       }});
}

void addAll(vcost::Registry& registry) {
  addKind(registry);
  addMethod(registry);
  addOperator(registry);
}

} // namespace

VCOST_MODULE(old, addAll)
