#include "popops/elementwise.hpp"

#include "common/declaring.hpp"

#include <utility>

namespace vcost::popops {
namespace {

void addElementwise(Registry& registry, bool inPlace, FieldSpec results, Family family) {
  if (inPlace) {
    family.name += "InPlace";
    family.summary += ", in place";
  } else {
    FieldSpecs& fields = ipu::declaredFields(family);
    fields.push_back(std::move(results).sameAs(fields.front().name));
  }
  if (family.parameters.empty()) {
    family.parameters = {"op", "type"};
  }
  family.fidelity = Fidelity::Rough;
  registry.add(std::move(family));
}

} // namespace

void addOverVector(Registry& registry, bool inPlace, Family family) {
  family.summary += ", on all workers";
  family.runsOn = RunsOn::Tile;
  addElementwise(registry, inPlace, field::number("out", "Results"), std::move(family));
}

void addOverRows(Registry& registry, bool inPlace, Family family) {
  family.summary += ", on one worker";
  family.runsOn = RunsOn::Worker;
  addElementwise(registry, inPlace, field::extent("out", "Results"), std::move(family));
}

FieldSpec vectorOperand(std::string_view edge) {
  return field::number(edge, "Elements to process").forExample(1024);
}

FieldSpec rowsOperand(std::string_view edge) { return field::list(edge, "Elements in each row"); }

FieldSpec scaleTolerance() {
  return field::real("tolerance", "The error allowed in rounding the scale to half; not priced")
      .optional();
}

} // namespace vcost::popops
