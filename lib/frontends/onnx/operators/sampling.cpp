// Operators that resample an image, or turn a signal into its spectrum.

#include "frontends/onnx/operators/table.hpp"

#include <bit>

namespace vcost::model::operators {
namespace {

using work::Op;

/// Along one axis.
int neighboursFor(std::string_view mode) {
  if (mode == "nearest") {
    return 1;
  }
  return mode.ends_with("cubic") ? 4 : 2;
}

/// Antialiasing stretches the filter as an axis shrinks, so that it reads every element. One axis
/// is filtered at a time.
Work antialiasing(const Site& site, Count neighbours) {
  const Element type = site.output().element;
  const Shape& from = site.input().extents();
  const Shape& to = site.output().extents(from.size());
  Work steps;
  Count results = site.input().elements();
  for (std::size_t dim = 0; dim != from.size(); ++dim) {
    if (from[dim] != to[dim]) {
      const Count taps = max(neighbours, ceilDiv(neighbours * from[dim], max(to[dim], 1)));
      results = results / from[dim] * to[dim];
      steps.emplace_back(work::Map{Op::Multiply, type, results * taps, taps * to[dim]});
      steps.emplace_back(work::Reduce{work::Reduce::Kind::Sum, type, results, taps});
    }
  }
  return steps;
}

/// Interpolation is one weighted sum of neighbours along each dimension that changes.
Work lowerResize(const Site& site) {
  const int neighbours = neighboursFor(site.node->text("mode", "nearest"));
  if (neighbours != 1 && inputsAt(site).flag("antialias") &&
      site.output().elements() < site.input().elements()) {
    return antialiasing(site, neighbours);
  }
  Work steps{work::Move{site.output().bytes(), graph::CopyPattern::Gather}};
  const Shape& from = site.input().extents();
  const Shape& to = site.output().extents(from.size());
  for (std::size_t dim = 0; dim != from.size() && neighbours != 1; ++dim) {
    for (int tap = 0; tap != neighbours && from[dim] != to[dim]; ++tap) {
      steps.emplace_back(mapOverOutput(site, Op::Multiply, to[dim]));
      if (tap != 0) {
        steps.emplace_back(mapOverOutput(site, Op::Add, site.output().elements()));
      }
    }
  }
  return steps;
}

/// Each position of the result is a weighted sum of `taps` positions that the data chooses.
Work interpolating(const Site& site, Count taps) {
  const Element type = site.output().element;
  const Count elements = site.output().elements();
  const Count channels = site.output().extents(2)[1];
  const Count reads = elements / channels * taps;
  Work steps{work::Map{Op::Multiply, type, reads}, work::Map{Op::Round, type, reads},
             work::Gather{type, reads, channels}};
  if (taps != 1) {
    steps.emplace_back(work::Map{Op::Multiply, type, elements * taps, reads});
    steps.emplace_back(work::Reduce{work::Reduce::Kind::Sum, type, elements, taps});
  }
  return steps;
}

Work lowerGridSample(const Site& site) {
  Count taps = 1;
  for (std::size_t axis = 2; axis < site.input().extents().size(); ++axis) {
    taps *= neighboursFor(site.node->text("mode", "linear"));
  }
  return interpolating(site, taps);
}

/// Where the size of a region decides the samples in each bin, there are taken to be 2 by 2.
Work lowerRoiPool(const Site& site) {
  const Count given = site.node->integer("sampling_ratio", 0);
  const Count taps = (given == 0 ? 2 : given) * (site.node->op == "RoiAlign" ? 2 : 1);
  return interpolating(site, taps * taps);
}

Work lowerAffineGrid(const Site& site) {
  const Count elements = site.output().elements();
  const Count terms = site.input().extents(1).back();
  const Element type = site.output().element;
  return {work::Map{Op::Multiply, type, elements * terms, site.input().elements()},
          work::Reduce{work::Reduce::Kind::Sum, type, elements, terms}};
}

Work lowerCol2Im(const Site& site) {
  const Count elements = site.input().elements();
  return {work::Move{site.input().bytes(), graph::CopyPattern::Gather},
          work::Map{Op::Add, site.input().element, elements, elements}};
}

/// A fast transform has a stage for each bit of the length. For each complex number, a stage takes
/// two multiplications and three additions.
Work transforming(const Site& site, Count transforms, Count length) {
  const Element type = site.output().element;
  const Count updates = transforms * length * std::bit_width(max(length, 2).value() - 1);
  return {work::Move{site.output().bytes(), graph::CopyPattern::Gather},
          work::Map{Op::Multiply, type, 2 * updates, length},
          work::Map{Op::Add, type, 3 * updates, 3 * updates}};
}

Work lowerDft(const Site& site) {
  const auto [axis, length] = shapes::transformOf(inputsAt(site));
  const Shape& shape = site.output().extents(axis + 1);
  return transforming(site, site.output().elements() / shape[axis] / shape.back(), length);
}

Work lowerStft(const Site& site) {
  const Shape& shape = site.output().extents(2);
  const Count frames = Count(shape[0]) * shape[1];
  const Count length = shapes::frameLengthOf(inputsAt(site));
  const work::Map taper{Op::Multiply, site.output().element, frames * length, length};
  return (site.hasInput(2) ? Work{taper} : Work()) + transforming(site, frames, length);
}

} // namespace

void addSampling(Table& table) {
  table.add("AffineGrid", 2, shapes::affineGrid, lowerAffineGrid);
  table.add("Col2Im", 3, shapes::columnsToImage, lowerCol2Im);
  table.add("DFT", 1, shapes::fourier, lowerDft);
  table.add("GridSample com.microsoft.GridSample", 2, shapes::gridSample, lowerGridSample);
  table.add("MaxRoiPool RoiAlign", 2, shapes::poolRegions, lowerRoiPool);
  table.add("Resize Upsample com.microsoft.nchwc.Upsample", 1, shapes::resize, lowerResize);
  table.add("STFT", 2, shapes::shortTimeFourier, lowerStft);
}

} // namespace vcost::model::operators
