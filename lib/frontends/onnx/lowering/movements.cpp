// Operators that select, repeat or reorder elements.

#include "frontends/onnx/lowering/standard.hpp"

#include <algorithm>

namespace vcost::model::lowering {
namespace {

using graph::CopyPattern;

Work lowerView(const Site& /*site*/) { return {work::View{}}; }

Lowering moving(CopyPattern pattern) {
  return [pattern](const Site& site) -> Work {
    return {work::Move{site.bytesOf(site.output()), pattern}};
  };
}

/// For operators that do nothing if they keep the number of elements.
Work lowerResizingCopy(const Site& site) {
  if (site.output().elements() == site.input().elements()) {
    return {work::View{}};
  }
  return {work::Move{site.bytesOf(site.output())}};
}

Work lowerSlice(const Site& site) {
  const auto isNegative = [](std::int64_t step) { return step < 0; };
  if (site.hasInput(4)) {
    const auto& steps = site.input(4).integers;
    if (!steps || std::any_of(steps->begin(), steps->end(), isNegative)) {
      return moving(CopyPattern::Gather)(site);
    }
  }
  return lowerResizingCopy(site);
}

Work lowerSplit(const Site& site) { return {work::Move{site.bytesOf(site.input())}}; }

/// Dimensions of one element have no order. If the innermost of the others stays, whole runs move.
Work lowerTranspose(const Site& site) {
  const Shape& shape = extentsOf(site.input());
  Shape order = extentsIn(*site.node, "perm");
  if (order.empty()) {
    for (std::size_t dim = shape.size(); dim-- != 0;) {
      order.push_back(dim);
    }
  }
  std::erase_if(order, [&](std::uint64_t dim) { return dim >= shape.size() || shape[dim] == 1; });
  if (std::is_sorted(order.begin(), order.end())) {
    return {work::View{}};
  }
  const bool keepsRuns = order.back() == *std::max_element(order.begin(), order.end());
  return moving(keepsRuns ? CopyPattern::Contiguous : CopyPattern::Transpose)(site);
}

/// `data` in slices of `sliceElements`, of the table that is the first input.
work::Gather slicesOf(const Site& site, const Tensor& data, Count sliceElements) {
  const Count each = max(sliceElements, 1);
  return {site.typeOf(data), data.elements() / each, each, site.input().elements() / each};
}

Work lowerGather(const Site& site) {
  if (site.input(1).constant) {
    return moving(CopyPattern::Contiguous)(site);
  }
  return {slicesOf(site, site.output(), volumeFrom(extentsOf(site.input()), axisAt(site, 0) + 1))};
}

Work lowerGatherElements(const Site& site) { return {slicesOf(site, site.output(), 1)}; }

Count indexedSlice(const Site& site) {
  const Count indexed =
      Count(site.node->integer("batch_dims", 0)) + extentsOf(site.input(1), 1).back();
  return volumeFrom(extentsOf(site.input()), indexed.value());
}

Work lowerGatherNd(const Site& site) { return {slicesOf(site, site.output(), indexedSlice(site))}; }

Work scatter(const Site& site, Count sliceElements) {
  work::Gather update = slicesOf(site, site.input(2), sliceElements);
  const bool combines = site.node->text("reduction", "none") != "none";
  update.access = combines ? work::Gather::Access::Add : work::Gather::Access::Write;
  return {work::Move{site.bytesOf(site.output())}, update};
}

Work lowerOneHot(const Site& site) {
  return {work::Move{site.bytesOf(site.output())},
          work::Gather{site.typeOf(site.output()), site.input().elements()}};
}

/// The update goes into the cache where that lies.
Work lowerTensorScatter(const Site& site) { return {work::Move{site.bytesOf(site.input(1))}}; }

Work lowerUnpool(const Site& site) {
  return {work::Move{site.bytesOf(site.output())}, slicesOf(site, site.input(), 1)};
}

/// What it stands for has been put before it. Otherwise its work is not known.
Work lowerControlFlow(const Site& site) {
  return site.node->integer("inlined", 0) != 0 ? Work{work::View{"its body is costed by itself"}}
                                               : Work();
}

} // namespace

void addMovements(Lowerings& table) {
  addEach(table,
          "BitCast Dropout Flatten Identity Optional OptionalGetElement Reshape SequenceAt Squeeze "
          "Unsqueeze",
          lowerView);
  addEach(table, "If Loop Scan SequenceConstruct SequenceErase SequenceInsert SequenceLength",
          lowerControlFlow);
  addEach(table, "Concat ConcatFromSequence Expand Tile", lowerResizingCopy);
  addEach(table, "DynamicSlice Slice", lowerSlice);
  addEach(table, "Split SplitToSequence", lowerSplit);
  addEach(table, "CenterCropPad ConstantOfShape EyeLike MemcpyFromHost MemcpyToHost Pad Range",
          moving(CopyPattern::Contiguous));
  addEach(table, "DepthToSpace ReverseSequence SpaceToDepth com.microsoft.RelativePositionBias",
          moving(CopyPattern::Gather));
  addEach(table, "Scatter ScatterElements", [](const Site& site) { return scatter(site, 1); });
  addEach(table, "com.microsoft.nchwc.ReorderInput com.microsoft.nchwc.ReorderOutput",
          moving(CopyPattern::Transpose));
  table.insert({
      {"Gather", lowerGather},
      {"GatherElements", lowerGatherElements},
      {"GatherND", lowerGatherNd},
      {"MaxUnpool", lowerUnpool},
      {"OneHot", lowerOneHot},
      {"ScatterND", [](const Site& site) { return scatter(site, indexedSlice(site)); }},
      {"TensorScatter", lowerTensorScatter},
      {"Transpose", lowerTranspose},
  });
}

} // namespace vcost::model::lowering
