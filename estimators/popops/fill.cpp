// Vertices that write a tensor without reading one of its size.

#include "common/loops.hpp"
#include "popops/elementwise.hpp"
#include "popops/families.hpp"
#include "popops/scalar_edge.hpp"

namespace vcost::popops {
namespace {

using namespace ipu;

/// Filling one run, averaged over the alignments that it may start at.
Count fillRunCycles(const IpuTarget& ipu, Type type, Count elements) {
  if (sizeOf(type) == 8) {
    return 5 + elements;
  }
  if (sizeOf(type) == 1 && type != Type::Quarter) {
    // Only a long run is worth aligning for 64-bit stores.
    return elements < 64 ? 28 + elements / 4 : 39 + elements / 8;
  }
  if (type == Type::Half) {
    if (elements == 1 || elements == 2) {
      return elements == 1 ? 15 : 21;
    }
    return 26 + elements / (ipu.dataPathWidth / 16);
  }
  const Run run = inVectors(elements, ipu.dataPathWidth / 32);
  return 23 + run.vectors + when(run.leftover == 1, 1);
}

Count fill1D(const Vertex& v, const IpuTarget& ipu, Type type) {
  return fillRunCycles(ipu, type, v.number("out"));
}

Count fill2D(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kNextRow = 3;
  // The vertex's state is loaded once, not for each run.
  const Count loadState = type == Type::Half || sizeOf(type) == 8 ? 5 : 6;
  return loadState + sumOverRows(v.list("out"), [&](Count size) {
           return kNextRow + fillRunCycles(ipu, type, size) - loadState;
         });
}

Count iotaRows(const Vertex& v, const IpuTarget& ipu, Type type) {
  constexpr Count kSetup = 10;
  constexpr Count kPerRow = 4;
  constexpr Count kPerVector = 3;
  return kSetup + sumOverRows(v.list("out"), [&](Count size) {
           return kPerRow + kPerVector * ceilDiv(size, ipu.vectorWidth(type));
         });
}

Count compiledOneHot(const Vertex& v, const IpuTarget& /*ipu*/) {
  constexpr Count kPerIndex = 100;
  return kPerIndex * v.number("indices");
}

/// The supervisor does the work itself, so these are tile cycles, with its stalls.
Count supervisorOneHot(const Vertex& v, const IpuTarget& /*ipu*/) {
  constexpr Count kPerIndex = 74; // The longest path through its loop.
  return kOpSupervisorCycles + kPerIndex * v.number("indices");
}

Combinations fillTypes() {
  using enum Type;
  return oneOf(Bool, Char, SignedChar, UnsignedChar, Int, UnsignedInt, LongLong, UnsignedLongLong,
               Quarter, Half, Float);
}

Combinations indexTypes() { return oneOf(Type::Int, Type::UnsignedInt); }

Combinations oneHotTypes() {
  return indexTypes() * (indexTypes() + oneOf(Type::Half, Type::Float));
}

Combinations compiledOneHotTypes() {
  using enum Type;
  return only(Int) * oneOf(Int, UnsignedInt, Half, Float) +
         only(UnsignedInt) * oneOf(Int, UnsignedInt, Float);
}

FieldSpec fillValue() { return field::real("in", "The value to write").optional(); }

FieldSpecs oneHotFields(bool customValues) {
  FieldSpecs fields{field::number("indices", "Indices to encode"),
                    field::number("out", "Elements of the encoding").optional(),
                    field::number("sliceLength", "Classes that this vertex covers").optional(),
                    field::number("offset", "The first of those classes").optional()};
  if (customValues) {
    fields.push_back(scalarEdge("On", "The value at each index"));
    fields.push_back(scalarEdge("Off", "The value elsewhere"));
  }
  return fields;
}

} // namespace

void addFills(Registry& registry) {
  constexpr const char* kQuarterSlip = "Quarter is priced as if its elements had 32 bits.";
  registry.add({
      .name = "popops::Fill",
      .summary = "Sets a vector to one value, on one worker",
      .parameters = {"type"},
      .combinations = fillTypes,
      .fields = FieldSpecs{vectorOperand("out"), fillValue()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .slips = {kQuarterSlip},
      .estimator = Estimator::of<fill1D>(),
  });
  registry.add({
      .name = "popops::Fill2d",
      .summary = "Sets several rows to one value, on one worker",
      .parameters = {"type"},
      .combinations = fillTypes,
      .fields = FieldSpecs{rowsOperand("out"), fillValue()},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Detailed,
      .slips = {kQuarterSlip},
      .estimator = Estimator::of<fill2D>(),
  });
  registry.add({
      .name = "popops::Iota",
      .summary = "Writes consecutive integers along several rows, on one worker",
      .parameters = {"type"},
      .combinations = indexTypes,
      .fields =
          FieldSpecs{rowsOperand("out"),
                     field::number("offsets", "First values, one for each row").sameAs("out")},
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<iotaRows>(),
  });
  Family oneHot{
      .name = "popops::EncodeOneHot",
      .summary = "Writes a one at each index, into rows that are already zero, on one worker; "
                 "<unsigned int,half> runs on the supervisor, and so on the whole tile",
      .parameters = {"indexType", "type"},
      .combinations = compiledOneHotTypes,
      .fields = oneHotFields(false),
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<compiledOneHot>(),
  };
  registry.add(oneHot);
  oneHot.combinations = [] { return only(Type::UnsignedInt, Type::Half); };
  oneHot.runsOn = RunsOn::Tile;
  oneHot.estimator = Estimator::of<supervisorOneHot>();
  registry.add(oneHot);
  registry.add({
      .name = "popops::EncodeOneHotCustomValues",
      .summary = "Writes one value at each index and another elsewhere, on one worker",
      .parameters = {"indexType", "type"},
      .combinations = oneHotTypes,
      .fields = oneHotFields(true),
      .runsOn = RunsOn::Worker,
      .fidelity = Fidelity::Rough,
      .estimator = Estimator::of<compiledOneHot>(),
  });
}

} // namespace vcost::popops
