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

/// `data` in slices of `sliceElements`, at the indices that are the second input.
work::Gather slicesOf(const Site& site, const Tensor& data, Count sliceElements) {
  const Count each = max(sliceElements, 1);
  return {site.typeOf(data), data.elements() / each, each};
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
  return {work::Move{site.bytesOf(site.output())}, slicesOf(site, site.input(2), sliceElements)};
}

/// Interpolation is one weighted sum of neighbours along each dimension that changes.
Work lowerResize(const Site& site) {
  Work steps = moving(CopyPattern::Gather)(site);
  const std::string mode = site.node->text("mode", "nearest");
  if (mode == "nearest") {
    return steps;
  }
  const Shape& from = extentsOf(site.input());
  const Shape& to = extentsOf(site.output(), from.size());
  for (std::size_t dim = 0; dim != from.size(); ++dim) {
    const int neighbours = mode == "cubic" ? 4 : 2;
    for (int tap = 0; tap != neighbours && from[dim] != to[dim]; ++tap) {
      steps.emplace_back(passOver(site, work::Op::Multiply, to[dim]));
      if (tap != 0) {
        steps.emplace_back(passOver(site, work::Op::Add, site.output().elements()));
      }
    }
  }
  return steps;
}

Work lowerOneHot(const Site& site) {
  return {work::Move{site.bytesOf(site.output())},
          work::Gather{site.typeOf(site.output()), site.input().elements()}};
}

} // namespace

void addMovements(Lowerings& table) {
  addEach(table, {"Dropout", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"}, lowerView);
  addEach(table, {"Concat", "Expand", "Tile"}, lowerResizingCopy);
  addEach(table, {"ConstantOfShape", "EyeLike", "Pad", "Range"}, moving(CopyPattern::Contiguous));
  addEach(table, {"DepthToSpace", "ReverseSequence", "SpaceToDepth"}, moving(CopyPattern::Gather));
  addEach(table, {"Resize", "Upsample"}, lowerResize);
  addEach(table, {"Scatter", "ScatterElements"}, [](const Site& site) { return scatter(site, 1); });
  table.insert({
      {"Gather", lowerGather},
      {"GatherElements", lowerGatherElements},
      {"GatherND", lowerGatherNd},
      {"OneHot", lowerOneHot},
      {"ScatterND", [](const Site& site) { return scatter(site, indexedSlice(site)); }},
      {"Slice", lowerSlice},
      {"Split", lowerSplit},
      {"Transpose", lowerTranspose},
  });
}

} // namespace vcost::model::lowering
