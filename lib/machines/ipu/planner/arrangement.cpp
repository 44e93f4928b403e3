#include "machines/ipu/planner/arrangement.hpp"

#include <optional>
#include <utility>

namespace vcost::planner {
namespace {

/// With one weight or one output, a dimension is a part of a matrix as it stands.
bool flattensFreely(const Dim& dim) { return dim.kernel == 1 || dim.out == 1; }

/// Whether no input is read twice, as in cutting an image into patches. Expanding is then a view.
bool readsInputsOnce(const Dim& dim) {
  return dim.inputDilation == 1 && ((dim.kernel - 1) * dim.kernelDilation < dim.stride ||
                                    (dim.out - 1) * dim.stride < dim.kernelDilation);
}

/// Makes output channels of the dimensions along which no two products of one input and one weight
/// are summed, as in an upsampling by the kernel's size. Nothing, if there are none.
std::optional<Shape> foldedShapeOf(Shape shape) {
  bool folds = false;
  for (Dim& dim : shape.dims) {
    if (flattensFreely(dim)) {
      continue;
    }
    const bool isDense = dim.stride == 1 && dim.kernelDilation == 1;
    if (dim.in == 1 || (isDense && dim.out <= dim.inputDilation)) {
      // Each output has weights of its own.
      shape.inChannels *= min(dim.in, ceilDiv(dim.kernel, dim.inputDilation));
      shape.outChannels *= dim.out;
      dim = {};
      folds = true;
    } else if (isDense && dim.kernel <= dim.inputDilation) {
      // Each weight has outputs of its own.
      const Count positions = positionsAlong(dim, dim.out);
      shape.outChannels *= dim.kernel;
      dim = {.in = positions, .out = positions};
      folds = true;
    }
  }
  return folds ? std::optional(std::move(shape)) : std::nullopt;
}

Arrangement arrange(const Shape& original, unsigned expandedMask, Count outputElements) {
  Arrangement arranged{original};
  Shape& shape = arranged.shape;
  shape.dims.clear();
  bool copies = false;
  for (std::size_t d = 0; d != original.dims.size(); ++d) {
    const Dim& dim = original.dims[d];
    const bool expands = (expandedMask >> d & 1U) != 0;
    if (dim.kernel == 1) {
      shape.rows *= ceilDiv(dim.out, dim.inputDilation);
    } else if (expands || dim.out == 1) {
      shape.rows *= dim.out;
      shape.inChannels *= dim.kernel;
    } else {
      shape.dims.push_back(dim);
    }
    if (expands) {
      arranged.expandedDims.push_back(d);
      copies = copies || !readsInputsOnce(dim);
    }
  }
  arranged.expandedElements = copies ? inputElementsOf(shape) : 0;
  arranged.scatteredElements = outputElementsOf(shape) < outputElements ? outputElements : 0;
  return arranged;
}

/// Every way to expand `shape`, for a pass with so many outputs.
std::vector<Arrangement> expansionsOf(const Shape& shape, Count outputElements) {
  unsigned expandable = 0;
  for (std::size_t d = 0; d != shape.dims.size(); ++d) {
    expandable |= flattensFreely(shape.dims[d]) ? 0 : 1U << d;
  }
  // Only a plain matrix product has operands that can change places.
  std::vector<Arrangement> all(2, arrange(shape, expandable, outputElements));
  all[1].swapped = true;
  std::swap(all[1].shape.rows, all[1].shape.outChannels);
  for (unsigned mask = expandable; mask-- != 0;) {
    if ((mask & ~expandable) == 0) {
      all.push_back(arrange(shape, mask, outputElements));
    }
  }
  return all;
}

} // namespace

std::vector<Arrangement> arrangementsOf(const Shape& shape) {
  const Count outputElements = outputElementsOf(shape);
  std::vector<Arrangement> all;
  if (const std::optional<Shape> folded = foldedShapeOf(shape)) {
    all = expansionsOf(*folded, outputElements);
    for (Arrangement& arrangement : all) {
      arrangement.folded = true;
    }
  }
  const std::vector<Arrangement> plain = expansionsOf(shape, outputElements);
  all.insert(all.end(), plain.begin(), plain.end());
  return all;
}

} // namespace vcost::planner
