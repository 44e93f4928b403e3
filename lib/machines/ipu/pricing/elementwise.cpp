// Element-wise passes, copies and pooling on an IPU.

#include "machines/ipu/pricing/tile_program.hpp"
#include "machines/ops.hpp"

#include <fmt/core.h>

namespace vcost::model {
namespace {

/// Networks are deployed in half with GELU by tanh in place of erf: the two differ by less than
/// 0.0005, and only the first has a vectorised kernel.
work::Op deployedForm(const work::Map& map) {
  return map.op == work::Op::Gelu && poplarType(map.type) == Type::Half ? work::Op::GeluTanh
                                                                        : map.op;
}

} // namespace

void spread(const work::Map& map, TileProgram& program) {
  const auto [each, tiles] =
      program.spread(map.elements, program.ipu().vectorWidth(poplarType(map.type)));
  const bool isBroadcast = map.operand < map.elements;
  const Count block = min(min(map.operand, each), kChannelGroup);
  if (map.fetchesOperand) {
    program.exchange(tiles, min(map.operand, each) * sizeOf(poplarType(map.type)));
  }

  const work::Op function = deployedForm(map);
  const std::string_view op = namesOf(function).popops;
  const auto stem = [&](std::string_view family) {
    return fmt::format("popops::{}<{},", family, op);
  };
  if (map.op == work::Op::Select) {
    const Count row = ceilDiv(each, program.ipu().workerContexts);
    const Value rows(std::vector{(row * wordsIn(poplarType(map.type))).value()});
    program.compute(
        {program.typed("popops::Select<", poplarType(map.type)), {{"in1", rows}}, tiles},
        ceilDiv(each, row));
  } else if (function == work::Op::Swish || function == work::Op::GeluTanh) {
    const Type type = poplarType(map.type) == Type::Half ? Type::Half : Type::Float;
    // Each of the two functions has only one of the forms.
    const std::string_view form = map.op == work::Op::Swish ? "" : "InPlace";
    program.compute({fmt::format("popnn::NonLinearity1D{}<{},{}>", form, spelling(type), op),
                     {{"data", each}},
                     tiles});
  } else if (isUnary(map.op)) {
    program.compute(
        {program.typed(stem("UnaryOp1D"), poplarType(map.type)), {{"in", each}}, tiles});
  } else if (map.operand == 1) {
    program.compute(
        {program.typed(stem("BroadcastScalar1D"), poplarType(map.type)), {{"data", each}}, tiles});
  } else if (const std::string inner = fmt::format("{}{}>", stem("BroadcastVectorInner1D"),
                                                   spelling(poplarType(map.type)));
             isBroadcast && block == kChannelGroup && program.has(inner)) {
    program.compute(
        {inner,
         {{"bSliceLen", block}, {"bSlicesM1", 0}, {"bBroadcastFactor", ceilDiv(each, block)}},
         tiles});
  } else {
    program.compute(
        {program.typed(stem("BinaryOp1D"), poplarType(map.type)), {{"in1", each}}, tiles});
  }
}

void spread(const work::Cast& cast, TileProgram& program) {
  const auto [each, tiles] = program.spread(cast.elements, program.ipu().vectorWidth(Type::Half));
  const Type from = wordsIn(poplarType(cast.from)) > 1 ? Type::Int : poplarType(cast.from);
  const bool givesQuarters = cast.to == Element::F8 && hasQuarters(program.ipu());
  program.compute({program.typed(fmt::format("popops::Cast1D<{},", spelling(from)),
                                 givesQuarters ? Type::Quarter : poplarType(cast.to)),
                   {{"numElems", each}},
                   tiles});
}

void spread(const work::Pool& pool, TileProgram& program) {
  const Count group = max(1, min(pool.channels, kChannelGroup));
  const TileProgram::Share groups = program.spread(ceilDiv(pool.channels, group));
  const Count positions = max(1, ceilDiv(pool.positions, program.ipu().tiles / groups.tiles));
  const Count tiles = groups.tiles * max(1, ceilDiv(pool.positions, positions));
  // A tile needs its share of the input, and at least one whole window.
  const Count received = max(ceilDiv(pool.inputElements, tiles), pool.window * group * groups.each);
  program.exchange(tiles, received * sizeOf(poplarType(pool.type)));
  const bool takesMaximum = pool.kind == work::Pool::Kind::Extreme;
  program.compute({program.typed(takesMaximum ? "popnn::MaxPooling<" : "popnn::SumPooling<",
                                 poplarType(pool.type)),
                   {{"outputPositions", positions},
                    {"outputWidth", min(pool.width, positions)},
                    {"windowSize", pool.window},
                    {"chansPerGroup", group},
                    {"numChanGroups", groups.each}},
                   tiles});
}

void spread(const work::Move& move, TileProgram& program) {
  const auto [each, tiles] = program.spread(move.bytes, program.ipu().exchangeBytesPerCycle);
  if (move.pattern == graph::CopyPattern::Contiguous) {
    program.deliver(tiles, each);
  } else {
    program.exchange(tiles, each);
    program.copy(tiles, each, move.pattern);
  }
}

} // namespace vcost::model
