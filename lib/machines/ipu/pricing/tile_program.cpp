#include "machines/ipu/pricing/tile_program.hpp"

#include "vcost/graph.hpp"
#include "work/ops.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace vcost::model {
namespace {

/// A shorter row is not worth the second stage that splitting it needs.
constexpr Count kLeastSplitRow = 512;
/// The channels that a pooling or a broadcast keeps together.
constexpr Count kChannelGroup = 16;

std::string reductionVertex(const work::Reduce& reduce) {
  using enum work::Reduce::Kind;
  const std::string_view type = isFloating(reduce.type) ? spelling(reduce.type) : "int";
  std::string_view op = "Max";
  if (reduce.kind == Sum || reduce.kind == SumOfSquares) {
    op = reduce.kind == Sum ? "Add" : "SquareAdd";
  } else if (reduce.kind == Product) {
    op = "Mul";
  }
  return fmt::format("popops::ContinuousReduce<popops::Reduce{},{},{},false>", op, type, type);
}

/// Vertices without a 64-bit form handle such an element as two words.
Count wordsIn(Type type) { return ceilDiv(sizeOf(type), 4); }

} // namespace

TileProgram::Share TileProgram::spread(Count items, Count grain) const {
  const Count each = max(1, min(items, roundUp(ceilDiv(items, ipu_->tiles), grain)));
  return {each, max(1, ceilDiv(items, each))};
}

std::string TileProgram::typed(const std::string& stem, Type type) const {
  const auto name = [&](Type tried) { return fmt::format("{}{}>", stem, spelling(tried)); };
  for (const Type tried : {type, isFloating(type) ? Type::Half : Type::Int, Type::Float}) {
    if (registry_->contains(name(tried))) {
      return name(tried);
    }
  }
  return name(type);
}

void TileProgram::exchange(Count tiles, Count bytesEach) {
  const std::uint64_t bytes = bytesEach.value();
  program_.emplace_back(graph::Exchange{
      "exchange", {{.tiles = {0, tiles.value()}, .sent = bytes, .received = bytes}}});
  phases_.push_back(&planner::Phases::exchange);
  parts_.emplace_back("exchange");
  tempBytes_ = max(tempBytes_, tiles * bytesEach);
  tiles_ = max(tiles_, tiles);
}

void TileProgram::compute(const work::Vertex& vertex, Count copies, Phase phase) {
  program_.emplace_back(graph::ComputeSet{
      vertex.name, {{vertex.name, vertex.fields, {0, vertex.tiles.value()}, copies.value()}}});
  phases_.push_back(phase);
  parts_.push_back(vertex.name);
  tiles_ = max(tiles_, vertex.tiles);
}

void TileProgram::add(const work::Map& map) {
  const auto [each, tiles] = spread(map.elements, ipu_->vectorWidth(map.type));
  const bool isBroadcast = map.operand < map.elements;
  const Count block = min(min(map.operand, each), kChannelGroup);
  if (map.fetchesOperand) {
    exchange(tiles, min(map.operand, each) * sizeOf(map.type));
  }

  const std::string_view op = namesOf(map.op).popops;
  const auto stem = [&](std::string_view family) {
    return fmt::format("popops::{}<{},", family, op);
  };
  if (map.op == work::Op::Select) {
    const Count row = ceilDiv(each, ipu_->workerContexts);
    const Value rows(std::vector{(row * wordsIn(map.type)).value()});
    compute({typed("popops::Select<", map.type), {{"in1", rows}}, tiles}, ceilDiv(each, row));
  } else if (map.op == work::Op::Swish || map.op == work::Op::GeluTanh) {
    const Type type = map.type == Type::Half ? Type::Half : Type::Float;
    // Each of the two functions has only one of the forms.
    const std::string_view form = map.op == work::Op::Swish ? "" : "InPlace";
    compute({fmt::format("popnn::NonLinearity1D{}<{},{}>", form, spelling(type), op),
             {{"data", each}},
             tiles});
  } else if (isUnary(map.op)) {
    compute({typed(stem("UnaryOp1D"), map.type), {{"in", each}}, tiles});
  } else if (map.operand == 1) {
    compute({typed(stem("BroadcastScalar1D"), map.type), {{"data", each}}, tiles});
  } else if (const std::string inner =
                 fmt::format("{}{}>", stem("BroadcastVectorInner1D"), spelling(map.type));
             isBroadcast && block == kChannelGroup && registry_->contains(inner)) {
    compute({inner,
             {{"bSliceLen", block}, {"bSlicesM1", 0}, {"bBroadcastFactor", ceilDiv(each, block)}},
             tiles});
  } else {
    compute({typed(stem("BinaryOp1D"), map.type), {{"in1", each}}, tiles});
  }
}

void TileProgram::add(const work::Cast& cast) {
  const auto [each, tiles] = spread(cast.elements, ipu_->vectorWidth(Type::Half));
  const Type from = wordsIn(cast.from) > 1 ? Type::Int : cast.from;
  compute({typed(fmt::format("popops::Cast1D<{},", spelling(from)), cast.to),
           {{"numElems", each}},
           tiles});
}

void TileProgram::reduceRows(const work::Reduce& reduce, Share rows) {
  const Phase phase = &planner::Phases::reduction;
  const Count length = reduce.length * wordsIn(reduce.type);
  if (reduce.kind == work::Reduce::Kind::IndexOfExtreme) {
    // Each row is the chunk of one worker.
    const Count atOnce = min(rows.each, ipu_->workerContexts);
    compute({fmt::format("popnn::ReduceMaxClassGather<{},int>",
                         isFloating(reduce.type) ? spelling(reduce.type) : "int"),
             {{"size", length * atOnce}, {"workerSize", length}},
             rows.tiles},
            ceilDiv(rows.each, atOnce), phase);
    return;
  }
  const Count perWorker = ceilDiv(rows.each, ipu_->workerContexts);
  compute(
      {reductionVertex(reduce), {{"numOutputs", perWorker}, {"numPartials", length}}, rows.tiles},
      ceilDiv(rows.each, perWorker), phase);
}

void TileProgram::add(const work::Reduce& reduce) {
  work::Reduce stage = reduce;
  stage.length = max(1, reduce.length);
  // Long rows that would leave workers idle are reduced in pieces, and then the pieces are.
  const Count idle = ipu_->tiles * ipu_->workerContexts / max(1, reduce.results);
  const Count pieces = stage.length < kLeastSplitRow
                           ? 1
                           : max(1, min(idle, Count::floor(std::sqrt(stage.length.real()))));
  stage.length = ceilDiv(stage.length, pieces);
  const Share first = spread(reduce.results * pieces);
  if (!hasRowsInPlace_) {
    exchange(first.tiles, first.each * stage.length * sizeOf(reduce.type));
    hasRowsInPlace_ = true;
  }
  reduceRows(stage, first);
  if (pieces > 1) {
    const Share second = spread(reduce.results);
    stage.length = pieces;
    if (stage.kind == work::Reduce::Kind::SumOfSquares) {
      stage.kind = work::Reduce::Kind::Sum;
    }
    exchange(second.tiles, second.each * pieces * sizeOf(reduce.type));
    reduceRows(stage, second);
  }
}

void TileProgram::add(const work::Pool& pool) {
  const Count group = max(1, min(pool.channels, kChannelGroup));
  const Share groups = spread(ceilDiv(pool.channels, group));
  const Count positions = max(1, ceilDiv(pool.positions, ipu_->tiles / groups.tiles));
  const Count tiles = groups.tiles * max(1, ceilDiv(pool.positions, positions));
  // A tile needs its share of the input, and at least one whole window.
  const Count received = max(ceilDiv(pool.inputElements, tiles), pool.window * group * groups.each);
  exchange(tiles, received * sizeOf(pool.type));
  const bool takesMaximum = pool.kind == work::Pool::Kind::Extreme;
  compute({typed(takesMaximum ? "popnn::MaxPooling<" : "popnn::SumPooling<", pool.type),
           {{"outputPositions", positions},
            {"outputWidth", min(pool.width, positions)},
            {"windowSize", pool.window},
            {"chansPerGroup", group},
            {"numChanGroups", groups.each}},
           tiles});
}

void TileProgram::add(const work::Gather& gather) {
  // The table is split along its slices first, so that any index finds its data on the tile.
  const Share columns = spread(gather.sliceElements, ipu_->vectorWidth(gather.type));
  const Count offsets = max(1, ceilDiv(gather.slices, ipu_->tiles / columns.tiles));
  const Count tiles = columns.tiles * max(1, ceilDiv(gather.slices, offsets));
  exchange(tiles, offsets * sizeOf(Type::UnsignedInt));
  compute({typed("popops::MultiSlice<", gather.type),
           {{"regionSize", columns.each * wordsIn(gather.type)}, {"offsets", offsets}},
           tiles});
  exchange(tiles, offsets * columns.each * sizeOf(gather.type));
}

void TileProgram::add(const work::Move& move) {
  const auto [each, tiles] = spread(move.bytes, ipu_->exchangeBytesPerCycle);
  const Count before = tempBytes_;
  exchange(tiles, each);
  if (move.pattern == graph::CopyPattern::Contiguous) {
    tempBytes_ = before; // It arrives in the result itself.
    return;
  }
  program_.emplace_back(graph::Copy{"copy", {{{0, tiles.value()}, each.value(), move.pattern}}});
  phases_.push_back(&planner::Phases::rearrangement);
  parts_.emplace_back(move.pattern == graph::CopyPattern::Transpose ? "transpose" : "copy");
}

void TileProgram::add(const work::Vertex& vertex) { compute(vertex); }

void TileProgram::chargeTo(StepPrice& price) const {
  if (program_.empty()) {
    return;
  }
  const graph::ProgramCost cost = graph::costOf(program_, *registry_, *target_);
  for (std::size_t index = 0; index != cost.steps.size(); ++index) {
    const graph::StepCost& step = cost.steps[index];
    planner::Phases phases{.sync = step.overhead};
    phases.*phases_[index] = step.cycles - step.overhead;
    price.phases += phases;
    price.mention(parts_[index]);
  }
  price.plan += fmt::format(" on {} {}", tiles_.value(), tiles_ == 1 ? "tile" : "tiles");
  price.flops += cost.flops;
  price.tempBytes = max(price.tempBytes, tempBytes_);
  price.fidelity = std::max(price.fidelity, cost.fidelity());
}

} // namespace vcost::model
