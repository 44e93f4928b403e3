#pragma once

// What convolutions and poolings share.

#include "work/attributes.hpp"

namespace vcost::model::kinds {

/// From the attributes that have the names of its members, each with `rank` entries.
[[nodiscard]] inline Window windowIn(const Node& node, std::size_t rank) {
  return {extentsIn(node, "stride", rank, 1), extentsIn(node, "paddingLower", rank, 0),
          extentsIn(node, "paddingUpper", rank, 0), extentsIn(node, "dilation", rank, 1)};
}

/// `image`, with the number of places of the node's window along each dimension after the channels.
[[nodiscard]] inline Shape slidOver(Shape image, const Shape& kernel, const Node& node) {
  requireShapes(kernel.size() + 2 == image.size(), "the ranks of the input and the kernel", image,
                kernel);
  const Window window = windowIn(node, kernel.size());
  for (std::size_t dim = 0; dim != kernel.size(); ++dim) {
    const Count padded =
        Count(image[dim + 2]) + window.paddingLower[dim] + window.paddingUpper[dim];
    const Count reach = minusOrZero(kernel[dim], 1) * window.dilation[dim] + 1;
    requireShapes(reach <= padded, "the padded input and the kernel", image, kernel);
    image[dim + 2] = ((padded - reach) / window.stride[dim] + 1).value();
  }
  return image;
}

} // namespace vcost::model::kinds
