// Operators that select, repeat or reorder elements.

#include "frontends/onnx/operators/table.hpp"
#include "work/evaluator.hpp"

#include <algorithm>
#include <cmath>

namespace vcost::model::operators {
namespace {

using graph::CopyPattern;

TensorIds view(const Expansion& e) {
  const Tensor& result = e.site.output();
  if (e.input(0).elements() == result.elements() && e.input(0).element == result.element) {
    return {e.id()};
  }
  return {e.b.apply("bitcast", {e.id()}, {{"shape", listOf(result.extents())}})};
}

TensorIds transpose(const Expansion& e) {
  return {e.b.transpose(e.id(), shapes::permutationOf(e))};
}

TensorIds expand(const Expansion& e) { return {e.b.broadcast(e.id(), e.resultShape())}; }

/// A broadcast along a new axis in front of each axis that is repeated.
TensorIds tile(const Expansion& e) {
  const Shape& result = e.site.output().extents(e.input(0).extents().size());
  Shape from;
  Shape to;
  for (std::size_t axis = 0; const std::uint64_t extent : e.input(0).extents()) {
    if (const std::uint64_t whole = result[axis++]; whole != extent && extent != 0) {
      from.push_back(1);
      to.push_back(whole / extent);
    }
    if (extent != 1) {
      from.push_back(extent);
      to.push_back(extent);
    }
  }
  return {from == to ? e.id() : e.b.broadcast(e.reshaped(e.id(), from), to)};
}

TensorIds concat(const Expansion& e) {
  const Shape& whole = e.resultShape();
  if (e.input(0).elements() == volumeOf(whole)) {
    return {e.id()};
  }
  const std::int64_t axis = e.node().integer("axis", 0);
  Shape stacked = whole;
  stacked[dimensionOf(axis, whole.size())] = 1;
  std::vector<TensorId> parts;
  for (std::size_t index = 0; index != e.node().inputs.size(); ++index) {
    parts.push_back(e.flag("new_axis") ? e.reshaped(e.id(index), stacked) : e.id(index));
  }
  // One part stands for those of all the iterations of a loop.
  return {parts.size() == 1 ? e.b.broadcast(parts.front(), whole) : e.b.concat(parts, axis)};
}

TensorIds slice(const Expansion& e) {
  Attributes attributes{{"shape", listOf(e.resultShape())}};
  try {
    const shapes::Slicing slicing = shapes::slicingOf(e);
    attributes["starts"] = slicing.starts;
    if (std::ranges::count(slicing.steps, 1) != std::ssize(slicing.steps)) {
      attributes["steps"] = slicing.steps;
    }
  } catch (const shapes::Undetermined&) {
    attributes.erase("starts"); // They are known only as the network runs.
  }
  return {e.b.apply("slice", {e.id()}, std::move(attributes))};
}

TensorIds splitAxis(const Expansion& e) {
  const std::size_t axis = axisAt(e.site, 0);
  const Shape& whole = e.input(0).extents();
  TensorIds parts;
  std::uint64_t start = 0;
  for (const std::optional<TensorId> id : e.node().outputs) {
    if (id && !e.b[*id].shape) {
      return {};
    }
    const Shape& shape = id ? e.b.shapeOf(*id) : Shape(whole.size());
    const std::uint64_t length = shape.size() == whole.size() ? shape[axis] : 1;
    parts.emplace_back(length == 0 ? e.b.weight(shape, e.input(0).element)
                                   : e.b.slice(e.id(), integerOf(axis), start, length));
    start += length;
  }
  return parts;
}

TensorIds pad(const Expansion& e) {
  return {e.b.apply("pad", {e.id()}, {{"shape", listOf(e.resultShape())}})};
}

TensorIds gather(const Expansion& e) {
  const std::size_t axis = axisAt(e.site, 0);
  const std::optional<shapes::Dims>& indices = e.input(1).integers;
  if (e.input(1).constant && indices && e.input(1).elements() == 1 && !e.input(0).constant) {
    const std::size_t index = dimensionOf(indices->front(), e.input(0).extents()[axis]);
    return {e.b.slice(e.id(), integerOf(axis), index, 1)};
  }
  return {e.b.gather(e.id(), e.id(1), integerOf(axis))};
}

Lowering moving(CopyPattern pattern) {
  return
      [pattern](const Site& site) -> Work { return {work::Move{site.output().bytes(), pattern}}; };
}

/// `data` in slices of `sliceElements`, of the table that is the first input.
work::Gather slicesOf(const Site& site, const Tensor& data, Count sliceElements) {
  const Count each = max(sliceElements, 1);
  return {data.element, data.elements() / each, each, site.input().elements() / each};
}

Work lowerGatherElements(const Site& site) { return {slicesOf(site, site.output(), 1)}; }

Count indexedSlice(const Site& site) {
  const Count indexed =
      Count(site.node->integer("batch_dims", 0)) + site.input(1).extents(1).back();
  return volumeFrom(site.input().extents(), indexed.value());
}

Work lowerGatherNd(const Site& site) { return {slicesOf(site, site.output(), indexedSlice(site))}; }

/// Exporters index a padding mask with GatherND, so the mask's sampler must see through it.
double evaluateGatherNd(const Site& site, std::uint64_t position, const ElementReader& read) {
  const Shape& table = site.input().extents();
  const std::uint64_t depth = site.input(1).extents(1).back();
  const std::uint64_t each = indexedSlice(site).value();
  std::uint64_t row = 0;
  for (std::uint64_t axis = 0; axis != depth; ++axis) {
    const double index = read(1, (position / each * depth) + axis);
    if (site.node->integer("batch_dims", 0) != 0 || axis >= table.size() || std::isnan(index) ||
        index < 0 || index >= static_cast<double>(table[axis])) {
      return kUnknown;
    }
    row = (row * table[axis]) + static_cast<std::uint64_t>(index);
  }
  return read(0, (row * each) + (position % each));
}

Work scatter(const Site& site, Count sliceElements) {
  work::Gather update = slicesOf(site, site.input(2), sliceElements);
  const bool combines = site.node->text("reduction", "none") != "none";
  update.access = combines ? work::Gather::Access::Add : work::Gather::Access::Write;
  return {work::Move{site.output().bytes()}, update};
}

Work lowerScatterElements(const Site& site) { return scatter(site, 1); }
Work lowerScatterNd(const Site& site) { return scatter(site, indexedSlice(site)); }

/// Updates a KV cache in place.
TensorIds tensorScatter(const Expansion& e) {
  const std::size_t axis = axisAt(e.site, -2);
  return {e.b.append(e.id(), e.id(1), integerOf(axis), e.input(0).extents()[axis])};
}

Work lowerUnpool(const Site& site) {
  return {work::Move{site.output().bytes()}, slicesOf(site, site.input(), 1)};
}

/// Free if its body has been inlined before it, and otherwise unmodelled.
Work lowerControlFlow(const Site& site) {
  return site.node->has("inlined") ? Work{work::View{"its body is costed by itself"}} : Work();
}

double evaluateControlFlow(const Site& site, std::uint64_t position, const ElementReader& read) {
  return site.node->has("inlined") ? read(0, position) : kUnknown;
}

} // namespace

void addMovements(Table& table) {
  table.add("BitCast", 1, shapes::bitCast, view);
  table.add("Dropout", 1, shapes::dropout, view);
  table.add("Flatten", 1, shapes::flatten, view);
  table.add("Identity OptionalGetElement", 1, shapes::identity, view);
  table.add("Optional", 0, shapes::wrapOptional, view);
  table.add("Reshape", 2, shapes::reshape, view);
  table.add("SequenceAt", 1, nullptr, view);
  table.add("Squeeze", 1, shapes::squeeze, view);
  table.add("Unsqueeze", 1, shapes::unsqueeze, view);

  table.add("CenterCropPad", 2, shapes::cropOrPad, pad);
  table.add("Concat ConcatFromSequence", 1, shapes::concat, concat);
  table.add("DynamicSlice Slice", 1, shapes::slice, slice);
  table.add("Expand", 2, shapes::expand, expand);
  table.add("Gather", 2, shapes::gather, gather);
  table.add("Pad", 1, shapes::pad, pad);
  table.add("Split SplitToSequence", 1, shapes::splitAxis, splitAxis);
  table.add("TensorScatter", 2, shapes::keepShape, tensorScatter);
  table.add("Tile", 2, shapes::tile, tile);
  table.add("Transpose", 1, shapes::transpose, transpose);

  table.add("DepthToSpace", 1, shapes::depthToSpace, moving(CopyPattern::Gather));
  table.add("GatherElements", 2, shapes::gatherElements, lowerGatherElements);
  table.add("GatherND", 2, shapes::gatherNd, lowerGatherNd,
            {.name = {}, .evaluate = evaluateGatherNd});
  table.add("If Loop Scan SequenceConstruct SequenceErase SequenceInsert SequenceLength", 0,
            nullptr, lowerControlFlow, {.name = {}, .evaluate = evaluateControlFlow});
  table.add("MaxUnpool", 2, shapes::unpool, lowerUnpool);
  table.add("MemcpyFromHost MemcpyToHost", 1, shapes::identity, moving(CopyPattern::Contiguous));
  table.add("ReverseSequence", 1, shapes::keepShapeOfRankTwo, moving(CopyPattern::Gather));
  table.add("Scatter ScatterElements", 3, shapes::scatterElements, lowerScatterElements);
  table.add("ScatterND", 3, shapes::scatterNd, lowerScatterNd);
  table.add("SpaceToDepth", 1, shapes::spaceToDepth, moving(CopyPattern::Gather));
  table.add("com.microsoft.RelativePositionBias", 3, shapes::relativePositions,
            moving(CopyPattern::Gather));
  table.add("com.microsoft.nchwc.ReorderInput", 1, shapes::toBlocks,
            moving(CopyPattern::Transpose));
  table.add("com.microsoft.nchwc.ReorderOutput", 1, shapes::fromBlocks,
            moving(CopyPattern::Transpose));
}

} // namespace vcost::model::operators
