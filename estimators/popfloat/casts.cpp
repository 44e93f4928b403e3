// What the declarations of all casts share.

#include "common/declaring.hpp"
#include "common/placeholder.hpp"
#include "popfloat/families.hpp"

#include <utility>

namespace vcost::popfloat {
namespace {

Family completeCast(Family family, FieldSpec elements, Output output) {
  FieldSpecs& fields = ipu::declaredFields(family);
  fields.insert(fields.begin(), std::move(elements));
  if (output == Output::Separate) {
    fields.insert(fields.begin() + 1, field::number("out", "Results").sameAs("in"));
  }
  fields.push_back(field::number("param", "Words that describe the format").optional());
  fields.push_back(field::number("elementsPerWorker", "The stored share of a worker").optional());
  fields.push_back(field::number("lastWorkerParams", "The stored share of the last").optional());
  family.runsOn = RunsOn::Tile;
  return family;
}

} // namespace

Family modelledCast(Family family) {
  family.fidelity = Fidelity::Rough;
  family.slips.emplace_back(
      "The elements are not shared among the workers, nor are a worker's issue slots turned into "
      "tile cycles. The two nearly cancel, except in the setup.");
  family.slips.emplace_back("The vector width is that of a 64-bit data path on any target.");
  return completeCast(std::move(family), field::number("in", "Elements to cast").forExample(1024),
                      Output::Separate);
}

Family unmodelledCast(Family family, Output output) {
  family.fidelity = Fidelity::Placeholder;
  family.estimator = Estimator::of<ipu::placeholder<1>>();
  return completeCast(
      std::move(family),
      field::number(output == Output::InPlace ? "inOut" : "in", "Elements to cast").optional(),
      output);
}

} // namespace vcost::popfloat
