// Vertices that read or decrement one indexed element in each row of a matrix. They come in pairs
// of equal cost, one pair for each way in which a tile can hold its part of the matrix.

#include "common/agreement.hpp"
#include "popops/families.hpp"

#include <fmt/core.h>

namespace vcost::popops {
namespace {

using namespace ipu;

Count rowLookupCycles(const Vertex& v, Type type, Count lookups) {
  constexpr Count kSetup = 27;
  // Storing a half means reading and rewriting its word.
  const Count perLookup = type == Type::Half ? 12 : 8;
  const Count setup = v.part("setup", kSetup);
  return setup + v.part("look-ups", perLookup * lookups);
}

Count lookUpInInterval(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  return rowLookupCycles(v, type, v.number("rowCount"));
}

Count lookUpInIntervals(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  const Count intervals = v.size("params");
  requireSize(v, "rowCounts", intervals, "one count for each interval of 'params'");
  return rowLookupCycles(v, type, intervals * sum(v.list("rowCounts")));
}

Count lookUpInColumns(const Vertex& v, const IpuTarget& /*ipu*/, Type type) {
  const Count regions = v.size("params");
  requireSize(v, "regionHeights", regions, "one height for each region of 'params'");
  requireSize(v, "regionWidths", regions, "one width for each region of 'params'");
  return rowLookupCycles(v, type,
                         regions * sum(v.list("regionHeights")) * sum(v.list("regionWidths")));
}

/// How a tile holds its part of the matrix.
struct MatrixPart {
  std::string_view selector;
  std::string_view decrementer;
  std::string_view shape;
  FieldSpecs fields;
  FieldSpec output; ///< Only the selector has one.
  std::vector<std::string> slips{};
  Estimator estimator;
};

MatrixPart oneInterval() {
  return {
      .selector = "SelectFromInterval",
      .decrementer = "UpdateIntervalDEC",
      .shape = "one interval",
      .fields =
          {
              field::number("rowCount", "Rows that the interval touches"),
              field::number("params", "Elements in the interval").optional(),
              field::number("indices", "Column indices, one for each row").sameAs("rowCount"),
              field::list("rowsStart", "Where each row starts in the interval").optional(),
              field::number("firstStartCol", "The column at which the first row starts").optional(),
              field::number("lastEndCol", "The column at which the last row ends").optional(),
          },
      .output = field::number("output", "Selected elements").sameAs("rowCount"),
      .estimator = Estimator::of<lookUpInInterval>(),
  };
}

MatrixPart severalIntervals() {
  return {
      .selector = "SelectFromIntervals",
      .decrementer = "UpdateIntervalsDEC",
      .shape = "several intervals",
      .fields =
          {
              field::extent("params", "The intervals").forExample(2),
              field::list("rowCounts", "Rows that each interval touches"),
              field::extent("indices", "Column indices of each interval").sameAs("rowCounts"),
              field::list("rowsStart", "Where each row starts in its interval").optional(),
              field::list("firstStartCol", "The column at which each interval starts").optional(),
              field::list("lastEndCol", "The column at which each interval ends").optional(),
          },
      .output = field::extent("output", "Selected elements").sameAs("rowCounts"),
      .slips = {"Every interval is charged for the rows of all intervals."},
      .estimator = Estimator::of<lookUpInIntervals>(),
  };
}

MatrixPart blocksOfColumns() {
  return {
      .selector = "SelectFromRowsInColumns",
      .decrementer = "UpdateColumnsDEC",
      .shape = "blocks of columns",
      .fields =
          {
              field::extent("params", "The regions").forExample(2),
              field::list("regionHeights", "Rows in each region"),
              field::list("regionWidths", "Blocks of columns in each region").forExample({2, 1}),
              field::extent("indices", "Column indices of each region").sameAs("regionHeights"),
              field::list("columnWidths", "Columns in each block").optional(),
              field::list("firstColumns", "The column at which each region starts").optional(),
          },
      .output = field::extent("output", "Selected elements").sameAs("regionHeights"),
      .slips = {"Every region is charged for the summed heights times the summed widths, instead "
                "of its own height times its own width."},
      .estimator = Estimator::of<lookUpInColumns>(),
  };
}

void addSelectAndDecrement(Registry& registry, MatrixPart part) {
  part.fields.push_back(field::number("paramsWidth", "Columns in the whole matrix").optional());
  Family family{
      .name = fmt::format("popops::{}", part.decrementer),
      .summary =
          fmt::format("Decrements an indexed element in each row of {}, on one worker", part.shape),
      .parameters = {"type"},
      .combinations = [] { return oneOf(Type::Half, Type::Float); },
      .fields = part.fields,
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .slips = std::move(part.slips),
      .estimator = std::move(part.estimator),
  };
  registry.add(family);

  part.fields.push_back(std::move(part.output));
  family.name = fmt::format("popops::{}", part.selector);
  family.summary =
      fmt::format("Selects an indexed element from each row of {}, on one worker", part.shape);
  family.fields = std::move(part.fields);
  registry.add(std::move(family));
}

} // namespace

void addScalarsFromRows(Registry& registry) {
  addSelectAndDecrement(registry, oneInterval());
  addSelectAndDecrement(registry, severalIntervals());
  addSelectAndDecrement(registry, blocksOfColumns());
}

} // namespace vcost::popops
