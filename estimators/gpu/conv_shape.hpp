#pragma once

#include "vcost/field_spec.hpp"
#include "vcost/vertex.hpp"

namespace vcost::gpu {

/// What the time of a convolution depends on. Positions are counted over the whole batch.
struct ConvShape {
  /// Reads the fields of `convShapeFields`, and checks that they agree.
  explicit ConvShape(const Vertex& v);

  [[nodiscard]] double inputs() const { return positionsRead * groups * inChannels; }
  [[nodiscard]] double weights() const { return taps * groups * inChannels * outChannels; }
  [[nodiscard]] double outputs() const { return positions * groups * outChannels; }

  double groups = 1;
  double inChannels = 1; ///< Of one group, as are `outChannels`.
  double outChannels = 1;
  double positions = 1;     ///< Of the result.
  double positionsRead = 1; ///< Of the input; a stride may skip some.
  double taps = 1;          ///< Positions of the kernel.
  double liveTaps = 1;      ///< Those that meet no zero of a dilated input, on average.
  /// Whether it is a plain 3 x 3, and if so, how many patches of 2 x 2 or 4 x 4 cover the result.
  bool suitsWinograd = true;
  double patchesOf2 = 1;
  double patchesOf4 = 1;
  Count flops;
};

[[nodiscard]] FieldSpecs convShapeFields();

} // namespace vcost::gpu
