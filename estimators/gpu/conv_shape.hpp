#pragma once

#include "gpu/kernel.hpp"
#include "vcost/field_spec.hpp"

namespace vcost::gpu {

/// How a filter passes over one channel of one sample.
struct ConvWindow {
  /// Reads the lists of `convShapeFields`, and checks that they agree.
  [[gnu::noinline]] explicit ConvWindow(const Vertex& v);

  double positions = 1;     ///< Of the result.
  double positionsRead = 1; ///< Of the input; a stride may skip some.
  double taps = 1;          ///< Positions of the kernel.
  double liveTaps = 1;      ///< Those that meet no zero of a dilated input, on average.
  /// Whether it is a plain 3 x 3, and if so, how many patches of 2 x 2 or 4 x 4 cover the result.
  bool suitsWinograd = true;
  double patchesOf2 = 1;
  double patchesOf4 = 1;
  Count macs = 1;
};

/// What the time of a convolution depends on.
template <typename Real> struct ConvShape {
  explicit ConvShape(Vertices<Real>& v)
      : groups(v.number("groups").real()), inChannels(channelsOfGroup(v, "inChannels").real()),
        outChannels(channelsOfGroup(v, "outChannels").real()), batch(v.number("batch").real()),
        window(v.vertex()), flops(2 * v.number("batch") * channelsOfGroup(v, "inChannels") *
                                  v.number("outChannels") * window.macs) {}

  [[nodiscard]] Real positions() const { return batch * window.positions; }
  [[nodiscard]] Real inputs() const { return batch * window.positionsRead * groups * inChannels; }
  [[nodiscard]] Real weights() const { return window.taps * groups * inChannels * outChannels; }
  [[nodiscard]] Real outputs() const { return positions() * groups * outChannels; }

  Real groups;
  Real inChannels; ///< Of one group, as are `outChannels`.
  Real outChannels;
  Real batch;
  ConvWindow window;
  Whole<Real> flops;

private:
  static Whole<Real> channelsOfGroup(Vertices<Real>& v, const FieldKey& key) {
    v.require(isMultiple(v.number(key), v.number("groups")), key.name(),
              "must be a multiple of 'groups'");
    return v.number(key) / v.number("groups");
  }
};

[[nodiscard]] FieldSpecs convShapeFields();

} // namespace vcost::gpu
