#include "gpu/conv_shape.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace vcost::gpu {
namespace {

constexpr std::size_t kMostDimensions = 3;

/// One dimension's entry of a list. A list of one serves all of them.
Count entryOf(const Vertex& v, const FieldKey& key, std::size_t dimension, Count fallback) {
  const List list = v.has(key) ? v.list(key) : List();
  if (list.empty()) {
    return fallback;
  }
  v.require(list.size() == 1 || list.size() == v.list("field").size(), key.name(),
            "must have one entry, or as many as 'field'");
  return list[list.size() == 1 ? 0 : dimension];
}

} // namespace

ConvWindow::ConvWindow(const Vertex& v) {
  const List field = v.list("field");
  v.require(field.size() <= kMostDimensions, "field", "must have 1 to 3 entries");
  suitsWinograd = field.size() == 2;
  for (std::size_t i = 0; i != field.size(); ++i) {
    const Count kernel = entryOf(v, "kernel", i, 1);
    const Count stride = entryOf(v, "stride", i, 1);
    const Count dilation = entryOf(v, "dilation", i, 1);
    const Count inputDilation = entryOf(v, "inputDilation", i, 1);
    const Count padded = (field[i] - 1) * inputDilation + 1 + entryOf(v, "paddingLower", i, 0) +
                         entryOf(v, "paddingUpper", i, 0);
    const Count reach = (kernel - 1) * dilation + 1;
    v.require(reach <= padded, "kernel", "must fit in the padded 'field'");
    const Count out = (padded - reach) / stride + 1;

    // Each input of a transposed convolution meets each tap at most once.
    const Count meetings = kernel * (inputDilation == 1 ? out : min(out, field[i]));
    macs *= meetings;
    positions *= out.real();
    positionsRead *= min(field[i], meetings).real();
    taps *= kernel.real();
    liveTaps *= meetings.real() / out.real();
    patchesOf2 *= ceilDiv(out, 2).real();
    patchesOf4 *= ceilDiv(out, 4).real();
    suitsWinograd = suitsWinograd && kernel == 3 && stride * dilation * inputDilation == 1;
  }
}

FieldSpecs convShapeFields() {
  using Extents = std::vector<std::uint64_t>;
  return {
      field::number("batch", "Samples").atLeast(1).byDefault(1),
      field::list("field", "The input's 1 to 3 extents, without its batch and channels")
          .nonEmpty()
          .atLeast(1)
          .forExample(Extents{56, 56}),
      field::list("kernel", "The filter's extents. Here and below, one entry serves all dimensions")
          .nonEmpty()
          .atLeast(1)
          .forExample(Extents{3, 3}),
      field::list("stride", "Ones if left out").atLeast(1).optional(),
      field::list("paddingLower", "Zeros if left out").optional(),
      field::list("paddingUpper", "Zeros if left out").optional(),
      field::list("dilation", "Of the kernel; ones if left out").atLeast(1).optional(),
      field::list("inputDilation", "The stride of a transposed convolution; ones if left out")
          .atLeast(1)
          .optional(),
      field::number("groups", "Independent groups of channels").atLeast(1).byDefault(1),
      field::number("inChannels", "Of all groups together").atLeast(1).forExample(64),
      field::number("outChannels", "Of all groups together").atLeast(1).forExample(128),
  };
}

} // namespace vcost::gpu
