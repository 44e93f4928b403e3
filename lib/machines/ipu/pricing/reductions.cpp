// Reductions on an IPU. As in PopLibs, each tile first reduces what it holds. The partial results
// are then brought together, in one further stage or in several.

#include "machines/ipu/pricing/tile_program.hpp"
#include "work/steps.hpp"

#include <fmt/core.h>

#include <cmath>

namespace vcost::model {
namespace {

using Fold = work::Reduce::Kind;

constexpr planner::Phase kReduction = &planner::Phases::reduction;
/// One tile reduces up to so many partial results of a value. More take another stage.
constexpr Count kMostPartials = 32;
/// A tensor is not spread more thinly than this.
constexpr Count kLeastBytesOnTile = 128;

Count squareRootOf(Count number) { return Count::floor(std::ceil(std::sqrt(number.real()))); }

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
    return isFloating(type) && (kind == Fold::Sum || kind == Fold::SumOfSquares) ? Type::Float
                                                                                 : type;
  }

  [[nodiscard]] std::string_view typeName() const {
    return isFloating(type) ? spelling(type) : "int";
  }

  [[nodiscard]] std::string arguments() const {
    std::string_view op = kind == Fold::Product ? "Mul" : "Max";
    if (kind == Fold::Sum || kind == Fold::SumOfSquares) {
      op = kind == Fold::Sum ? "Add" : "SquareAdd";
    }
    return fmt::format("popops::Reduce{},{},{},false", op, typeName(),
                       isFloating(type) ? spelling(partialsType(kind, type)) : "int");
  }

  void fetch(TileProgram& program) const {
    program.exchange(results.tiles, results.each * partials * sizeOf(type));
  }

  void run(TileProgram& program) const {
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
    const Count grain = type == Type::Half ? 4 : 2;
    const Count grains = ceilDiv(results.each, grain);
    const Count each = ceilDiv(grains, program.ipu().workerContexts);
    work::Vertex vertex{fmt::format("popops::Reduce<{},STRIDED_REDUCE>", arguments()),
                        {{"countsAndStrides", {each - 1, rows - 1, grains}}},
                        results.tiles};
    if (!program.has(vertex.name)) {
      vertex.name = fmt::format("popops::Reduce<{},DEFAULT>", arguments());
      vertex.fields = {{"out", {each * grain}},
                       {"numPartials", {Count(1)}},
                       {"partials", {each * grain * rows}}};
    }
    program.compute(vertex, ceilDiv(grains, each), kReduction);
  }
};

/// Joins `partials` values of each result, which lie on as many tiles.
void joinPartials(const work::Reduce& reduce, Count partials, TileProgram& program) {
  const Fold kind = reduce.kind == Fold::SumOfSquares ? Fold::Sum : reduce.kind;
  const Type type = ReductionStage::partialsType(kind, poplarType(reduce.type));
  while (partials > 1) {
    const Count left = partials > kMostPartials ? squareRootOf(partials) : 1;
    const ReductionStage stage{
        kind, type, program.spread(reduce.results * left, program.ipu().vectorWidth(type)),
        ceilDiv(partials, left), false};
    stage.fetch(program);
    stage.run(program);
    partials = left;
  }
}

} // namespace

void spread(const work::Reduce& reduce, TileProgram& program) {
  const Count length = max(1, reduce.length);
  const Count elements = max(1, reduce.results) * length;
  const Count held = min(elements, max(program.spread(elements).each,
                                       kLeastBytesOnTile / sizeOf(poplarType(reduce.type))));
  // A tile holds a stretch of the tensor, which has a part of some results.
  Count touched = 1;
  Count spanned = 1;
  bool isContiguous = false;
  const Shape layout =
      reduce.layout.empty() ? Shape{length.value(), reduce.results.value()} : reduce.layout;
  for (std::size_t level = 0; level != layout.size(); ++level) {
    const Count extent = max(1, min(layout[level], ceilDiv(held, spanned)));
    const bool isReduced = level % 2 == 0;
    isContiguous = isContiguous || (isReduced && extent > 1 && spanned == 1);
    touched *= isReduced ? 1 : extent;
    spanned *= extent;
  }
  const Count ownPartials = min(length, ceilDiv(held, touched));
  if (ownPartials > 1 || length == 1) {
    if (spanned > ownPartials && !(isContiguous && ownPartials == length)) {
      // The stretch starts and ends anywhere, so the parts of each result are first lined up.
      program.copy(ceilDiv(elements, held), held * sizeOf(poplarType(reduce.type)),
                   graph::CopyPattern::Gather);
    }
    ReductionStage{reduce.kind,
                   poplarType(reduce.type),
                   {touched, ceilDiv(elements, held)},
                   ownPartials,
                   isContiguous}
        .run(program);
  }
  joinPartials(reduce, ceilDiv(length, ownPartials), program);
}

/// A product leaves each row on several tiles, so the rows are first brought together.
void spread(const work::Rows& rows, TileProgram& program) {
  const TileProgram::Share elements = program.spread(rows.rows * rows.columns);
  program.exchange(elements.tiles, elements.each * sizeOf(poplarType(rows.type)));
  program.copy(elements.tiles, elements.each * sizeOf(poplarType(rows.type)),
               graph::CopyPattern::Gather);
  // Long rows that would leave workers idle stay in pieces.
  constexpr Count kLeastSplitRow = 512;
  const Count idle = program.ipu().tiles * program.ipu().workerContexts / max(1, rows.rows);
  const Count pieces =
      rows.columns < kLeastSplitRow ? 1 : max(1, min(idle, squareRootOf(rows.columns)));
  for (const work::Step& operation : spelledOut(rows)) {
    if (const auto* reduce = std::get_if<work::Reduce>(&operation)) {
      ReductionStage{reduce->kind, poplarType(rows.type), program.spread(rows.rows * pieces),
                     max(1, ceilDiv(rows.columns, pieces)), true}
          .run(program);
      joinPartials(*reduce, pieces, program);
    } else {
      work::Map map = std::get<work::Map>(operation);
      // The statistic of a row in pieces must get back to each.
      map.fetchesOperand = map.fetchesOperand ||
                           (pieces > 1 && map.operand == rows.rows && map.elements > map.operand);
      spread(map, program);
    }
  }
}

} // namespace vcost::model
