// Reductions on an IPU. As in PopLibs, each tile first reduces what it holds. The partial results
// are then brought together, in one further stage or in several.

#include "machines/ipu/pricing/tile_program.hpp"
#include "machines/ops.hpp"
#include "work/steps.hpp"

#include <fmt/core.h>

#include <cmath>

namespace vcost::model {
namespace {

using Fold = work::Reduce::Kind;

constexpr planner::Phase kReduction = &planner::Phases::reduction;

// PopLibs' own thresholds.

/// A result with more partials than this takes another stage, which gives a tile at least as many.
constexpr Count kMostPartials = 64;
/// A tensor is not spread more thinly than this.
constexpr Count kLeastBytesOnTile = 128;
/// The results of the last stage are not spread more thinly than this.
constexpr Count kLeastVectorsOnTile = 4;
/// A worker with more values shares them with idle ones, although that takes a second compute set.
constexpr Count kMostValuesUnshared = 240;

Count squareRootOf(Count number) { return Count::floor(std::sqrt(number.real())); }

bool isSum(Fold kind) { return kind == Fold::Sum || kind == Fold::SumOfSquares; }

/// What reduces the partial results of `kind`.
Fold joining(Fold kind) { return isSum(kind) ? Fold::Sum : kind; }

/// The fewest adjacent results that a worker takes. The accumulators of a sum hold two vectors.
Count grainOf(Fold kind, Type type, const IpuTarget& ipu) {
  return ipu.vectorWidth(type) * (isSum(kind) ? 2 : 1);
}

/// One stage: so many tiles each reduce `partials` values to each of their results.
struct ReductionStage {
  Fold kind;
  Type type;
  TileProgram::Share results;
  Count partials;
  /// Whether a result's values are adjacent, and not a row of results apart.
  bool isContiguous;

  /// Halves are summed in floats.
  [[nodiscard]] static Type partialsType(Fold kind, Type type) {
    return isFloating(type) && isSum(kind) ? Type::Float : type;
  }

  /// The stage that reduces `left` of this one's partial results to each of `share`.
  [[nodiscard]] ReductionStage next(TileProgram::Share share, Count left, bool contiguous) const {
    return {joining(kind), partialsType(kind, type), share, left, contiguous};
  }

  [[nodiscard]] std::string_view typeName() const {
    return isFloating(type) ? spelling(type) : "int";
  }

  [[nodiscard]] std::string arguments() const {
    std::string_view op = kind == Fold::Product ? "Mul" : "Max";
    if (isSum(kind)) {
      op = kind == Fold::Sum ? "Add" : "SquareAdd";
    }
    return fmt::format("popops::Reduce{},{},{},false", op, typeName(),
                       isFloating(type) ? spelling(partialsType(kind, type)) : "int");
  }

  void fetch(TileProgram& program) const {
    program.exchange(results.tiles, results.each * partials * sizeOf(type));
  }

  /// A few long results are split between the workers, and then joined.
  void run(TileProgram& program) const {
    const Count grain = isContiguous ? 1 : min(results.each, grainOf(kind, type, program.ipu()));
    const Count ways = program.ipu().workerContexts / ceilDiv(results.each, grain);
    if (ways < 2 || grain * partials <= kMostValuesUnshared || kind == Fold::IndexOfExtreme) {
      runOnce(program);
      return;
    }
    ReductionStage{
        kind, type, {results.each * ways, results.tiles}, ceilDiv(partials, ways), isContiguous}
        .runOnce(program);
    next(results, ways, isContiguous).runOnce(program);
  }

  void runOnce(TileProgram& program) const {
    const Count workers = program.ipu().workerContexts;
    const Count length = partials * wordsIn(type);
    if (kind == Fold::IndexOfExtreme) { // Each row is the chunk of one worker.
      const Count atOnce = min(results.each, workers);
      program.compute({fmt::format("popnn::ReduceMaxClassGather<{},int>", typeName()),
                       {{"size", length * atOnce}, {"workerSize", length}},
                       results.tiles},
                      ceilDiv(results.each, atOnce), kReduction);
    } else if (isContiguous) {
      // PopLibs' formula leaves one result uncounted, so it is given one more.
      const Count each = ceilDiv(results.each, workers);
      program.compute({fmt::format("popops::ContinuousReduce<{}>", arguments()),
                       {{"numOutputsM1", each}, {"numPartials", length}},
                       results.tiles},
                      ceilDiv(results.each, each), kReduction);
    } else {
      runStrided(program, length);
    }
  }

  /// Each worker takes some columns, in whole loads, down all the rows.
  void runStrided(TileProgram& program, Count rows) const {
    const Count load = type == Type::Half ? 4 : 2;
    const Count loads = ceilDiv(results.each, load);
    const Count each = min(loads, roundUp(ceilDiv(loads, program.ipu().workerContexts),
                                          ceilDiv(grainOf(kind, type, program.ipu()), load)));
    work::Vertex vertex{fmt::format("popops::Reduce<{},STRIDED_REDUCE>", arguments()),
                        {{"countsAndStrides", {each - 1, rows - 1, loads}}},
                        results.tiles};
    if (!program.has(vertex.name)) {
      vertex.name = fmt::format("popops::Reduce<{},DEFAULT>", arguments());
      vertex.fields = {
          {"out", {each * load}}, {"numPartials", {Count(1)}}, {"partials", {each * load * rows}}};
    }
    program.compute(vertex, ceilDiv(loads, each), kReduction);
  }
};

/// Joins `partials` values of each of `results`, which lie on as many tiles. `stage` has
/// their type, what reduces them, and how they are spread.
void joinPartials(ReductionStage stage, Count results, Count partials, TileProgram& program) {
  const IpuTarget& ipu = program.ipu();
  const auto isLastStage = [&] {
    const bool isWide = 4 * stage.results.tiles > 3 * ipu.tiles;
    return partials <= kMostPartials ||
           (isWide && partials.real() < 2 * std::sqrt(ipu.tiles.real()));
  };
  const auto join = [&](TileProgram::Share share, Count values) {
    stage = {stage.kind, stage.type, share, values, share.each == 1};
    stage.fetch(program);
    stage.run(program);
    stage = stage.next(share, 1, false);
  };
  while (!isLastStage()) {
    // The partials are cut into blocks, first by result and then by the tiles that they come from.
    const Count grain = grainOf(stage.kind, stage.type, ipu);
    const Count width = max(program.spread(results, grain).each,
                            stage.results.each / grain / squareRootOf(partials) * grain);
    const Count block = max(kMostPartials, results * partials / ipu.tiles);
    const Count left = max(1, min(partials * width / block, partials / 2));
    join({width, min(ipu.tiles, ceilDiv(results, width) * left)}, ceilDiv(partials, left));
    partials = left;
  }
  const Count vector = ipu.vectorWidth(stage.type);
  const Count each =
      max(program.spread(results, vector).each, min(results, kLeastVectorsOnTile * vector));
  join({each, ceilDiv(results, each)}, partials);
}

/// The elements that each tile holds of a tensor that is spread in whole grains.
Count heldOf(Count elements, Type type, Count grain, const TileProgram& program) {
  return min(elements, max(program.spread(elements, grain).each,
                           roundUp(kLeastBytesOnTile / sizeOf(type), grain)));
}

/// A tile's stretch of a tensor: `outer` times over, `inner` adjacent values for each of `touched`
/// results.
struct Stretch {
  Count inner = 1;
  Count touched = 1;
  Count outer = 1;
  /// Whether it starts and ends within a row of results.
  bool isRagged = false;

  Stretch(const Shape& layout, Count held) {
    for (std::size_t level = 0; level != layout.size(); ++level) {
      const Count spanned = inner * touched * outer;
      const Count extent = max(1, min(layout[level], ceilDiv(held, spanned)));
      const bool isReduced = level % 2 == 0;
      Count& reduced = touched == 1 ? inner : outer;
      (isReduced ? reduced : touched) *= extent;
      isRagged = isRagged || (extent > 1 && held % spanned != 0);
    }
  }
};

/// Each tile holds a stretch of `held` elements.
void reduceHeld(const work::Reduce& reduce, Count held, TileProgram& program) {
  const Type type = poplarType(reduce.type);
  const Count length = max(1, reduce.length);
  const Count results = max(1, reduce.results);
  const Count tiles = ceilDiv(results * length, held);
  const auto [inner, touched, outer, isRagged] =
      Stretch(reduce.layout.empty() ? Shape{length.value(), results.value()} : reduce.layout, held);
  const Count own = min(length, ceilDiv(held, touched));
  const ReductionStage first{reduce.kind, type, {touched, tiles}, own, inner > 1};
  const bool reducesOnTile = own > 1 || length == 1;
  if (reducesOnTile && isRagged && inner != length) { // The parts of each result are lined up.
    program.copy(tiles, held * sizeOf(type), graph::CopyPattern::Gather);
  }
  if (inner > 1 && outer > 1) { // No vertex reduces along both at once.
    ReductionStage{reduce.kind, type, {touched * inner, tiles}, outer, false}.run(program);
    first.next(first.results, inner, true).run(program);
  } else if (reducesOnTile) {
    first.run(program);
  }
  if (own < length) {
    joinPartials(reducesOnTile ? first.next(first.results, 1, false) : first, results,
                 ceilDiv(length, own), program);
  }
}

/// Combines each run of `run` adjacent elements with a value of its own.
void broadcastToRuns(const work::Map& map, Count held, Count run, TileProgram& program) {
  const Type type = poplarType(map.type);
  const Count width = program.ipu().vectorWidth(type);
  // A worker takes whole runs, unless one is long enough for all of them.
  const std::string vertex =
      fmt::format("popops::BroadcastVectorOuterBy{}1D<{},{},{}>",
                  run < program.ipu().workerContexts * width ? "Row" : "Column",
                  namesOf(map.op).popops, spelling(type), run % width != 0);
  if (program.has(vertex)) {
    program.compute(
        {vertex, {{"rows", ceilDiv(held, run)}, {"columns", run}}, ceilDiv(map.elements, held)});
  } else {
    spread(map, program);
  }
}

} // namespace

void spread(const work::Reduce& reduce, TileProgram& program) {
  const Type type = poplarType(reduce.type);
  const Count elements = max(1, reduce.results) * max(1, reduce.length);
  reduceHeld(reduce, heldOf(elements, type, program.ipu().vectorWidth(type), program), program);
}

/// PopLibs does not bring a row together. Each tile reduces the runs that it holds, and receives
/// each row's statistics.
void spread(const work::Rows& rows, bool isGrouped, TileProgram& program) {
  const Type type = poplarType(rows.type);
  const Count count = max(1, rows.rows);
  const Count columns = max(1, rows.columns);
  const Count run = isGrouped ? min(columns, kChannelGroup) : columns;
  const Count runs = ceilDiv(columns, run);
  const Count elements = count * runs * run;
  const Count share = heldOf(elements, type, program.ipu().vectorWidth(type), program);
  const Count held = run > share ? share : heldOf(elements, type, run, program);
  const Shape layout{run.value(), count.value(), runs.value()};
  const Stretch stretch(layout, held);
  for (const work::Step& operation : spelledOut(rows)) {
    if (const auto* reduce = std::get_if<work::Reduce>(&operation)) {
      reduceHeld({reduce->kind, rows.type, count, runs * run, layout}, held, program);
      continue;
    }
    const auto& map = std::get<work::Map>(operation);
    if (isUnary(map.op) || map.fetchesOperand || map.elements <= rows.rows) {
      spread(map, program);
      continue;
    }
    if (stretch.inner * stretch.outer < columns) {
      program.exchange(ceilDiv(elements, held), stretch.touched * sizeOf(type));
    }
    broadcastToRuns(map, held, stretch.inner, program);
  }
}

} // namespace vcost::model
