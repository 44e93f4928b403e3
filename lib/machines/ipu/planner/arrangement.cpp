#include "machines/ipu/planner/arrangement.hpp"

#include <utility>

namespace vcost::planner {
namespace {

/// With one weight, one output or one position for each weight, a dimension is a part of a matrix
/// as it stands.
bool flattensFreely(const Dim& dim) { return dim.kernel == 1 || dim.reach == 1 || dim.out == 1; }

Arrangement arrange(const Shape& original, unsigned expandedMask) {
  Arrangement arranged{original};
  Shape& shape = arranged.shape;
  shape.dims.clear();
  bool scatters = false;
  for (std::size_t d = 0; d != original.dims.size(); ++d) {
    const Dim& dim = original.dims[d];
    const bool expands = (expandedMask >> d & 1U) != 0;
    if (dim.kernel == 1) {
      shape.rows *= dim.positionsFor(dim.out);
      scatters = scatters || dim.positionsFor(dim.out) != dim.out;
    } else if (dim.reach == 1 && dim.out != 1) {
      shape.outChannels *= dim.out;
    } else if (expands || dim.out == 1) {
      shape.rows *= dim.out;
      shape.inChannels *= dim.kernel;
    } else {
      shape.dims.push_back(dim);
    }
    if (expands) {
      arranged.expandedDims.push_back(d);
    }
  }
  arranged.expandedElements = expandedMask == 0 ? 0 : shape.inputElements();
  arranged.scatteredElements = scatters ? original.outputElements() : 0;
  return arranged;
}

} // namespace

std::vector<Arrangement> arrangementsOf(const Shape& shape) {
  unsigned expandable = 0;
  for (std::size_t d = 0; d != shape.dims.size(); ++d) {
    expandable |= flattensFreely(shape.dims[d]) ? 0 : 1U << d;
  }
  // Only a plain matrix product has operands that can change places.
  std::vector<Arrangement> all(2, arrange(shape, expandable));
  all[1].swapped = true;
  std::swap(all[1].shape.rows, all[1].shape.outChannels);
  for (unsigned mask = expandable; mask-- != 0;) {
    if ((mask & ~expandable) == 0) {
      all.push_back(arrange(shape, mask));
    }
  }
  return all;
}

} // namespace vcost::planner
