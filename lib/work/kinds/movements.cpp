// Operations that select, repeat or reorder elements.

#include "work/evaluator.hpp"
#include "work/kinds/kinds.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace vcost::model::kinds {
namespace {

using graph::CopyPattern;

Work lowerView(const Site& /*site*/) { return {work::View{}}; }
Work lowerCopy(const Site& site) { return {work::Move{site.output().bytes()}}; }

/// For those that do nothing if they keep the number of elements.
Work lowerResizingCopy(const Site& site) {
  return site.output().elements() == site.input().elements() ? lowerView(site) : lowerCopy(site);
}

double samePosition(const Site& /*site*/, std::uint64_t position, const ElementReader& read) {
  return read(0, position);
}

Shape statedShape(const Site& site) {
  requireOfNode(site.node->has("shape"), "the attribute 'shape' is missing");
  return extentsIn(*site.node, "shape");
}

Shape resultCoordinates(const Site& site, std::uint64_t position) {
  return coordinatesOf(position, site.output().extents());
}

std::size_t axisOf(const Site& site) {
  return dimensionOf(site.node->integer("axis", 0), site.input().extents().size());
}

Typed inferReshape(const Site& site) {
  Typed result{site.input().element, statedShape(site)};
  requireShapes(volumeOf(result.shape) == site.input().elements(), "the numbers of elements",
                site.input().extents(), result.shape);
  return result;
}

Typed inferStated(const Site& site) {
  return {elementIn(*site.node, "to", site.hasInput(0) ? site.input().element : Element::S32),
          statedShape(site)};
}

Typed inferInPlace(const Site& site) {
  requireShapes(site.input(0).elements() == site.input(1).elements(),
                "the tensor and the one whose memory it takes", site.input(0).extents(),
                site.input(1).extents());
  return likeFirstInput(site);
}

/// A packed tensor has the leading dimensions of what it holds.
Indices bitcastIndices(const Site& site) {
  const std::size_t from = site.input().extents().size();
  const std::size_t to = site.output().extents().size();
  return {{lettersOf(from, from)}, {lettersOf(to, to)}};
}

std::vector<std::size_t> orderOf(const Site& site) {
  const std::size_t rank = site.input().extents().size();
  std::vector<std::size_t> order;
  for (const std::int64_t axis : site.node->integers("order")) {
    requireOfNode(std::ranges::count(order, dimensionOf(axis, rank)) == 0,
                  "an axis is named twice");
    order.push_back(dimensionOf(axis, rank));
  }
  if (order.size() != rank) {
    rejectNode(fmt::format("'order' has {} axes, but its operand has {}", order.size(), rank));
  }
  return order;
}

Typed inferTranspose(const Site& site) {
  Typed result{site.input().element, {}};
  for (const std::size_t dim : orderOf(site)) {
    result.shape.push_back(site.input().extents()[dim]);
  }
  return result;
}

/// Dimensions of one element have no order. If the innermost of the others stays, whole runs move.
Work lowerTranspose(const Site& site) {
  std::vector<std::size_t> order = orderOf(site);
  std::erase_if(order, [&](std::size_t dim) { return site.input().extents()[dim] == 1; });
  if (std::ranges::is_sorted(order)) {
    return lowerView(site);
  }
  const bool keepsRuns = order.back() == std::ranges::max(order);
  return {work::Move{site.output().bytes(),
                     keepsRuns ? CopyPattern::Contiguous : CopyPattern::Transpose}};
}

Indices transposeIndices(const Site& site) {
  Indices indices = alignedIndices(site);
  for (std::size_t at = 0; const std::size_t dim : orderOf(site)) {
    indices.outputs.front()[at++] = indices.inputs.front()[dim];
  }
  return indices;
}

double evaluateTranspose(const Site& site, std::uint64_t position, const ElementReader& read) {
  const Shape at = resultCoordinates(site, position);
  Shape source(at.size());
  for (std::size_t index = 0; const std::size_t dim : orderOf(site)) {
    source[dim] = at[index++];
  }
  return read(0, positionOf(source, site.input().extents()));
}

Typed inferBroadcast(const Site& site) {
  Typed result{site.input().element, statedShape(site)};
  requireShapes(broadcastShapes(site.input().extents(), result.shape) == result.shape,
                "the operand and the shape", site.input().extents(), result.shape);
  return result;
}

double evaluateBroadcast(const Site& site, std::uint64_t position, const ElementReader& read) {
  return read(0, positionOf(resultCoordinates(site, position), site.input().extents()));
}

Typed inferSameRank(const Site& site) {
  Typed result{site.input().element, statedShape(site)};
  requireShapes(result.shape.size() == site.input().extents().size(), "the ranks",
                site.input().extents(), result.shape);
  return result;
}

Axes stepsOf(const Site& site, std::size_t rank) {
  const Axes steps = site.node->has("steps") ? site.node->integers("steps") : Axes(rank, 1);
  requireOfNode(steps.size() == rank, "'steps' must have an entry for each dimension");
  return steps;
}

/// Without "starts", they are known only as the network runs.
Typed inferSlice(const Site& site) {
  Typed result = inferSameRank(site);
  const Shape& from = site.input().extents();
  const Shape starts = extentsIn(*site.node, "starts", from.size(), 0);
  const Axes steps = stepsOf(site, from.size());
  for (std::size_t dim = 0; dim != from.size(); ++dim) {
    const double last =
        static_cast<double>(starts[dim]) +
        (static_cast<double>(result.shape[dim]) - 1) * static_cast<double>(steps[dim]);
    const bool isInside = starts[dim] < from[dim] && last < static_cast<double>(from[dim]) &&
                          (last >= 0 || !site.node->has("starts"));
    if (result.shape[dim] != 0 && !isInside) {
      rejectNode(fmt::format("a slice of {} from {} lies outside {}", listText(result.shape),
                             listText(starts), listText(from)));
    }
  }
  return result;
}

Work lowerSlice(const Site& site) {
  const bool reverses =
      std::ranges::any_of(site.node->integers("steps"), [](std::int64_t step) { return step < 0; });
  return reverses ? Work{work::Move{site.output().bytes(), CopyPattern::Gather}}
                  : lowerResizingCopy(site);
}

double evaluateSlice(const Site& site, std::uint64_t position, const ElementReader& read) {
  Shape at = resultCoordinates(site, position);
  const Shape starts = extentsIn(*site.node, "starts", at.size(), 0);
  const Axes steps = stepsOf(site, at.size());
  for (std::size_t dim = 0; dim != at.size(); ++dim) {
    at[dim] = starts[dim] + (at[dim] * static_cast<std::uint64_t>(steps[dim]));
  }
  return site.node->has("starts") ? read(0, positionOf(at, site.input().extents())) : kUnknown;
}

/// Only the dimensions that keep their size.
Indices padIndices(const Site& site) {
  Indices indices = alignedIndices(site);
  for (std::size_t dim = 0; dim != site.output().extents().size(); ++dim) {
    if (site.input().extents()[dim] != site.output().extents()[dim]) {
      indices = without(std::move(indices), dim);
    }
  }
  return indices;
}

Typed inferConcat(const Site& site) {
  Typed result = likeFirstInput(site);
  const std::size_t axis = axisOf(site);
  Count length;
  for (std::size_t index = 0; index != site.node->inputs.size(); ++index) {
    const Shape& part = site.input(index).extents();
    result.shape[axis] = part.size() > axis ? part[axis] : 0;
    requireShapes(part == result.shape, "the shapes to join", site.input().extents(), part);
    length += part[axis];
  }
  result.shape[axis] = length.value();
  return result;
}

double evaluateConcat(const Site& site, std::uint64_t position, const ElementReader& read) {
  Shape at = resultCoordinates(site, position);
  const std::size_t axis = axisOf(site);
  std::size_t part = 0;
  while (at[axis] >= site.input(part).extents()[axis]) {
    at[axis] -= site.input(part++).extents()[axis];
  }
  return read(part, positionOf(at, site.input(part).extents()));
}

/// `all` with `picks` in the place of one entry.
template <typename List> List spliced(List all, std::size_t at, const List& picks) {
  const auto place = all.erase(all.begin() + static_cast<std::ptrdiff_t>(at));
  all.insert(place, picks.begin(), picks.end());
  return all;
}

Typed inferGather(const Site& site) {
  return {site.input().element,
          spliced(site.input().extents(), axisOf(site), site.input(1).extents())};
}

Work lowerGather(const Site& site) {
  if (site.input(1).constant) {
    return lowerCopy(site);
  }
  const Count each = max(1, volumeOf(std::span(site.input().extents()).subspan(axisOf(site) + 1)));
  return {work::Gather{site.output().element, site.output().elements() / each, each,
                       site.input().elements() / each}};
}

/// A device that has some rows of a table gives zeros for the others.
Indices gatherIndices(const Site& site) {
  const std::size_t rank = site.input().extents().size();
  const std::size_t picks = site.input(1).extents().size();
  const std::string table = lettersOf(rank, rank);
  const std::string indices = lettersOf(picks, rank + picks);
  const bool isEmbedding = rank == 2 && site.input().constant && !site.input(1).constant;
  return {{table, indices},
          {spliced(table, axisOf(site), indices)},
          isEmbedding ? table[axisOf(site)] : '\0'};
}

double evaluateGather(const Site& site, std::uint64_t position, const ElementReader& read) {
  const Shape& table = site.input().extents();
  const std::size_t axis = axisOf(site);
  const std::uint64_t each = volumeOf(std::span(table).subspan(axis + 1)).value();
  const std::uint64_t picks = site.input(1).elements().value();
  const auto rows = static_cast<double>(table[axis]);
  const double index = read(1, position / each % picks);
  if (std::isnan(index) || index < -rows || index >= rows) {
    return kUnknown;
  }
  const auto row = static_cast<std::uint64_t>(index < 0 ? index + rows : index);
  return read(0, (((position / each / picks * table[axis]) + row) * each) + (position % each));
}

Typed inferIota(const Site& site) {
  Typed result = inferStated(site);
  static_cast<void>(dimensionOf(site.node->integer("axis", 0), result.shape.size()));
  return result;
}

double evaluateIota(const Site& site, std::uint64_t position, const ElementReader& /*read*/) {
  const Shape at = resultCoordinates(site, position);
  return static_cast<double>(at[dimensionOf(site.node->integer("axis", 0), at.size())]);
}

} // namespace

void addMovements(Table& table) {
  constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();
  const auto add = [&](const char* name, Signature signature, Typed (*infer)(const Site&),
                       Lowering lowering, ShardRule shard, Evaluation evaluate) {
    table.push_back({.name = name,
                     .shapes = inferring(signature, infer),
                     .lowering = std::move(lowering),
                     .shard = std::move(shard),
                     .evaluate = std::move(evaluate),
                     .trait = Trait::Movement});
  };
  // Letters cannot say how a reshape is split, so the sharding pass works that out.
  add("reshape", {1, 1, "shape"}, inferReshape, lowerView, {}, samePosition);
  add("bitcast", {1, 1, "shape to"}, inferStated, lowerView, bitcastIndices, {});
  add("barrier", {}, likeFirstInput, lowerView, alignedIndices, samePosition);
  add("copy", {}, likeFirstInput, lowerCopy, alignedIndices, samePosition);
  add("in_place", {2, 2}, inferInPlace, lowerView, alignedIndices, samePosition);
  add("empty", {0, 0, "shape to"}, inferStated, lowerView, {}, {});
  add("transpose", {1, 1, "order view"}, inferTranspose, lowerTranspose, transposeIndices,
      evaluateTranspose);
  add("broadcast", {1, 1, "shape view"}, inferBroadcast, lowerResizingCopy, alignedIndices,
      evaluateBroadcast);
  // Along the dimension that is split too: which of its columns a device holds is a free choice.
  add("slice", {1, 1, "shape starts steps view"}, inferSlice, lowerSlice, alignedIndices,
      evaluateSlice);
  add("concat", {1, kAny, "axis view"}, inferConcat, lowerCopy, alignedIndices, evaluateConcat);
  add("pad", {1, 1, "shape view"}, inferSameRank, lowerCopy, padIndices, {});
  add("gather", {2, 2, "axis"}, inferGather, lowerGather, gatherIndices, evaluateGather);
  add("iota", {0, 0, "axis shape to"}, inferIota, lowerCopy, {}, evaluateIota);
  // Some function of its operands that costs no more than writing its result.
  add("derived", {0, kAny, "shape to"}, inferStated, lowerCopy, {}, {});
}

} // namespace vcost::model::kinds
