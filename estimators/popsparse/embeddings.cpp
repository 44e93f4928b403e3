// Look-ups and updates of a sparse table's rows. PopLibs has no formula for them anywhere.

#include "common/placeholder.hpp"
#include "popsparse/families.hpp"

namespace vcost::popsparse {
namespace {

Family unmodelledEmbedding(Family family) {
  family.summary += ", on all workers";
  family.fields = FieldSpecs{field::number("offsets", "The rows that are wanted").optional(),
                             field::number("numOffsets", "Their stored number").sameAs("offsets"),
                             field::number("subT", "Elements in the dense rows").optional(),
                             field::number("subColumns", "Columns of the dense rows").optional()};
  family.runsOn = RunsOn::Tile;
  family.fidelity = Fidelity::Placeholder;
  family.estimator = Estimator::of<ipu::placeholder<0>>();
  return family;
}

Combinations tableTypes() { return oneOf(Type::Half, Type::Float); }

} // namespace

void addEmbeddings(Registry& registry) {
  registry.add(unmodelledEmbedding({
      .name = "popsparse::SparseDenseMultiSliceElementWise",
      .summary = "Gathers rows of a sparse table into dense ones",
      .parameters = {"type"},
      .combinations = tableTypes,
  }));
  registry.add(unmodelledEmbedding({
      .name = "popsparse::SparseDenseMultiSliceBlock",
      .summary = "Gathers rows of a sparse table of blocks into dense ones",
      .parameters = {"type", "bytesPerCopy"},
      .combinations = [] { return only(Type::Half, 2) + tableTypes() * oneOf(4, 8); },
  }));
  registry.add(unmodelledEmbedding({
      .name = "popsparse::SparseDenseMultiUpdateAddElementWise",
      .summary = "Adds scaled dense rows to the non-zeros of a sparse table",
      .parameters = {"type"},
      .combinations = tableTypes,
  }));
  registry.add(unmodelledEmbedding({
      .name = "popsparse::SparseDenseMultiUpdateAddBlock",
      .summary = "Adds scaled dense rows to the blocks of a sparse table",
      .parameters = {"type", "vectorised"},
      .combinations = [] { return tableTypes() * oneOf(false, true); },
  }));
}

} // namespace vcost::popsparse
