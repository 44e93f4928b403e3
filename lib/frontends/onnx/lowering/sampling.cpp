// Operators that resample an image, or turn a signal into its spectrum.

#include "frontends/onnx/lowering/standard.hpp"

#include <bit>

namespace vcost::model::lowering {
namespace {

using work::Op;

/// Along one axis.
int neighboursFor(std::string_view mode) {
  if (mode == "nearest") {
    return 1;
  }
  return mode.ends_with("cubic") ? 4 : 2;
}

/// Interpolation is one weighted sum of neighbours along each dimension that changes.
Work lowerResize(const Site& site) {
  Work steps{work::Move{site.bytesOf(site.output()), graph::CopyPattern::Gather}};
  const int neighbours = neighboursFor(site.node->text("mode", "nearest"));
  const Shape& from = extentsOf(site.input());
  const Shape& to = extentsOf(site.output(), from.size());
  for (std::size_t dim = 0; dim != from.size() && neighbours != 1; ++dim) {
    for (int tap = 0; tap != neighbours && from[dim] != to[dim]; ++tap) {
      steps.emplace_back(passOver(site, Op::Multiply, to[dim]));
      if (tap != 0) {
        steps.emplace_back(passOver(site, Op::Add, site.output().elements()));
      }
    }
  }
  return steps;
}

/// Each position of the result is a weighted sum of `taps` positions that the data chooses.
Work interpolating(const Site& site, Count taps) {
  const Type type = site.typeOf(site.output());
  const Count elements = site.output().elements();
  const Count channels = extentsOf(site.output(), 2)[1];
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
  for (std::size_t axis = 2; axis < extentsOf(site.input()).size(); ++axis) {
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
  const Count terms = extentsOf(site.input(), 1).back();
  const Type type = site.typeOf(site.output());
  return {work::Map{Op::Multiply, type, elements * terms, site.input().elements()},
          work::Reduce{work::Reduce::Kind::Sum, type, elements, terms}};
}

Work lowerCol2Im(const Site& site) {
  const Count elements = site.input().elements();
  return {work::Move{site.bytesOf(site.input()), graph::CopyPattern::Gather},
          work::Map{Op::Add, site.typeOf(site.input()), elements, elements}};
}

/// A fast transform has a stage for each bit of the length. For each complex number, a stage takes
/// two multiplications and three additions.
Work transforming(const Site& site, Count transforms, Count length) {
  const Type type = site.typeOf(site.output());
  const Count updates = transforms * length * std::bit_width(max(length, 2).value() - 1);
  return {work::Move{site.bytesOf(site.output()), graph::CopyPattern::Gather},
          work::Map{Op::Multiply, type, 2 * updates, length},
          work::Map{Op::Add, type, 3 * updates, 3 * updates}};
}

Work lowerDft(const Site& site) {
  const auto [axis, length] = shapes::transformOf(inputsAt(site));
  const Shape& shape = extentsOf(site.output(), axis + 1);
  return transforming(site, site.output().elements() / shape[axis] / shape.back(), length);
}

Work lowerStft(const Site& site) {
  const Shape& shape = extentsOf(site.output(), 2);
  const Count frames = Count(shape[0]) * shape[1];
  const Count length = shapes::frameLengthOf(inputsAt(site));
  const work::Map taper{Op::Multiply, site.typeOf(site.output()), frames * length, length};
  return (site.hasInput(2) ? Work{taper} : Work()) + transforming(site, frames, length);
}

} // namespace

void addSampling(Lowerings& table) {
  addEach(table, "Resize Upsample com.microsoft.nchwc.Upsample", lowerResize);
  addEach(table, "GridSample com.microsoft.GridSample", lowerGridSample);
  addEach(table, "MaxRoiPool RoiAlign", lowerRoiPool);
  table.insert({
      {"AffineGrid", lowerAffineGrid},
      {"Col2Im", lowerCol2Im},
      {"DFT", lowerDft},
      {"STFT", lowerStft},
  });
}

} // namespace vcost::model::lowering
