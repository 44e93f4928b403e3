#include "popsparse/product.hpp"

#include "common/doubt.hpp"

#include <utility>

namespace vcost::popsparse {
namespace {

Estimate estimateProduct(const Vertex& v, const IpuTarget& ipu, ProductFormula formula, Type input,
                         Type partials, Count blockSize) {
  if (!v.has("rows")) {
    return ipu::doubted(v, {.fidelity = Fidelity::Placeholder},
                        "the figure is a placeholder, PopLibs' constant; give 'rows', "
                        "'nonZerosPerRow' and 'denseColumns' for an estimate");
  }
  const Product product{.input = input,
                        .partials = partials,
                        .blockSize = blockSize,
                        .rows = v.number("rows"),
                        .nonZerosPerRow = v.number("nonZerosPerRow"),
                        .columns = v.number("denseColumns")};
  const ProductCycles parts = formula(v, ipu, product);
  const Count macs =
      product.rows * product.nonZerosPerRow * blockSize * blockSize * product.columns;
  Count cycles = v.part("supervisor", parts.supervisor);
  cycles += v.part("workers", ipu.workerContexts * parts.worker);
  const Estimate estimate{.cycles = cycles, .flops = 2 * macs};

  if (blockSize != 1 &&
      macs.real() > cycles.real() * ipu.macsPerTileCycle(input, partials).real()) {
    return ipu::doubted(
        v, estimate,
        "PopLibs' formula passes the peak of this target's conv units, so the figure is too low");
  }
  return estimate;
}

FieldSpecs workFields(ProductKind kind, bool ofBlocks) {
  FieldSpecs fields{
      field::number(
          "rows",
          ofBlocks ? "Rows of blocks that hold a non-zero; without it, the figure is a placeholder"
                   : "Sparse rows that hold a non-zero; without it, the figure is a placeholder")
          .atLeast(1)
          .optional()
          .forExample(12),
      field::number("nonZerosPerRow",
                    ofBlocks ? "Non-zero blocks in each of them" : "Non-zeros in each of them")
          .atLeast(1)
          .onlyWith("rows")
          .forExample(8),
      field::number("denseColumns", "Columns of the dense operands: the batch size")
          .atLeast(1)
          .onlyWith("rows")
          .forExample(48),
  };
  if (kind == ProductKind::Dynamic) {
    fields.push_back(
        field::number("buckets", "Stores of non-zeros over which those rows are spread")
            .atLeast(1)
            .onlyWith("rows")
            .byDefault(1));
  } else {
    fields.push_back(field::number("numZ", "The stored batch size").sameAs("denseColumns"));
  }
  return fields;
}

Family completeProduct(Family family, ProductKind kind, bool ofBlocks) {
  family.summary += ", on all workers";
  family.fields = workFields(kind, ofBlocks);
  family.runsOn = RunsOn::Tile;
  family.fidelity = Fidelity::Rough;
  family.slips.emplace_back("The formula is that of PopLibs' planner, which takes all rows to be "
                            "alike. Zeroing the result first is not included.");
  return family;
}

} // namespace

Family elementProduct(Family family, ProductKind kind, ProductFormula formula) {
  family.parameters = {"type", "partialsType"};
  family.combinations = [kind] {
    return only(Type::Half, kind == ProductKind::Static ? Type::Half : Type::Float) +
           only(Type::Float, Type::Float);
  };
  family.estimator = [formula](const Vertex& v, const IpuTarget& ipu, Type input, Type partials) {
    return estimateProduct(v, ipu, formula, input, partials, 1);
  };
  return completeProduct(std::move(family), kind, false);
}

Family blockProduct(Family family, ProductKind kind, ProductFormula formula) {
  family.parameters = {"type", "partialsType", "blockRows", "blockColumns"};
  family.combinations = [kind] {
    Combinations types = only(Type::Half, Type::Half) + only(Type::Float, Type::Float);
    if (kind != ProductKind::Static) {
      types += only(Type::Half, Type::Float);
    }
    return types * (only(4, 4) + only(8, 8) + only(16, 16));
  };
  family.estimator = [formula](const Vertex& v, const IpuTarget& ipu, Type input, Type partials,
                               Count blockSize) {
    return estimateProduct(v, ipu, formula, input, partials, blockSize);
  };
  return completeProduct(std::move(family), kind, true);
}

} // namespace vcost::popsparse
