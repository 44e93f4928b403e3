#include "calibration/trace/operators.hpp"

#include <algorithm>
#include <utility>

namespace vcost::calibration::trace {
namespace {

/// Positions among the arguments of `aten::convolution`.
constexpr std::size_t kInput = 0;
constexpr std::size_t kWeight = 1;
constexpr std::size_t kStride = 3;
constexpr std::size_t kPadding = 4;
constexpr std::size_t kDilation = 5;
constexpr std::size_t kTransposed = 6;
constexpr std::size_t kOutputPadding = 7;
constexpr std::size_t kGroups = 8;

struct Geometry {
  Extents stride{};
  Extents paddingLower{};
  Extents paddingUpper{};
  Extents dilation{};
  Extents inputDilation{};
  Count groups = 1;
  Count outChannels = 0;
};

Extents spatialPart(const Extents& shape) { return {shape.begin() + 2, shape.end()}; }

/// One entry may stand for all the dimensions.
Extents perDimension(const Call& call, std::size_t position, std::size_t dimensions) {
  const std::vector<std::int64_t> values = call.values(position);
  if ((values.size() != 1 && values.size() != dimensions) || std::ranges::min(values) < 0) {
    leaveOut("its strides, padding or dilations do not suit its shapes");
  }
  Extents extents(values.begin(), values.end());
  extents.resize(dimensions, static_cast<std::uint64_t>(values.front()));
  return extents;
}

Geometry recordedGeometry(const Call& call, const Extents& weight) {
  const Extents kernel = spatialPart(weight);
  const auto list = [&](std::size_t position) {
    return perDimension(call, position, kernel.size());
  };
  Geometry geometry{.stride = list(kStride),
                    .paddingLower = list(kPadding),
                    .paddingUpper = list(kPadding),
                    .dilation = list(kDilation),
                    .groups = perDimension(call, kGroups, 1).front(),
                    .outChannels = weight[0]};
  if (call.value(kTransposed) == 0) {
    return geometry;
  }
  geometry.inputDilation = std::exchange(geometry.stride, Extents(kernel.size(), 1));
  geometry.outChannels = geometry.groups * weight[1];
  const Extents outputPadding = list(kOutputPadding);
  for (std::size_t i = 0; i != kernel.size(); ++i) {
    const Count reach = (Count(kernel[i]) - 1) * geometry.dilation[i];
    if (reach < Count(geometry.paddingLower[i])) {
      leaveOut("it crops more than its filter reaches");
    }
    const Count padding = reach - geometry.paddingLower[i];
    geometry.paddingLower[i] = padding.value();
    geometry.paddingUpper[i] = (padding + outputPadding[i]).value();
  }
  return geometry;
}

/// The first operand of the next operator on the thread that could be the convolution's result.
Extents resultShape(const Site& site, const Extents& input, std::uint64_t channels) {
  constexpr std::size_t kOperatorsSearched = 16;
  const Event& conv = *site.run->owner;
  const std::vector<Event>& operators = site.events->operators;
  const std::span<const Event> later(
      std::partition_point(
          operators.begin() + (&conv - operators.data()), operators.end(),
          [&](const Event& op) { return op.lane == conv.lane && op.start < conv.end(); }),
      operators.end());
  for (const Event& op : later.first(std::min(later.size(), kOperatorsSearched))) {
    if (op.lane == conv.lane && op.arguments != nullptr) {
      Extents shape = Call(op).shape(0);
      if (shape.size() == input.size() && shape[0] == input[0] && shape[1] == channels) {
        return shape;
      }
    }
  }
  leaveOut("the trace lacks its strides");
}

/// The least stride, and then the least padding, that give the result its size.
Geometry inferredGeometry(const Site& site, const Extents& input, const Extents& weight) {
  const Extents result = resultShape(site, input, weight[0]);
  if (volumeOf(result) == 0 || volumeOf(weight) == 0 || input[1] % weight[1] != 0) {
    leaveOut("the trace lacks its strides");
  }
  Geometry geometry{.groups = input[1] / weight[1], .outChannels = weight[0]};
  for (std::size_t i = 2; i != input.size(); ++i) {
    const Count in = input[i];
    const Count kernel = weight[i];
    const Count stride = (max(in, kernel) - kernel) / result[i] + 1;
    const Count needed = (Count(result[i]) - 1) * stride + kernel;
    const Count padding = ceilDiv(max(needed, in) - in, 2);
    if (2 * padding > kernel || (in + 2 * padding - kernel) / stride + 1 != Count(result[i])) {
      leaveOut("the trace lacks its strides");
    }
    geometry.stride.push_back(stride.value());
    geometry.paddingLower.push_back(padding.value());
  }
  geometry.paddingUpper = geometry.paddingLower;
  return geometry;
}

} // namespace

Query convolutionOf(const Site& site) {
  const Call& call = site.call;
  const Extents input = call.shape(kInput);
  const Extents weight = call.shape(kWeight, input.size());
  if (input.size() < 3) {
    leaveOut("its input has no field");
  }
  const Geometry geometry =
      call.hasValues() ? recordedGeometry(call, weight) : inferredGeometry(site, input, weight);
  const auto list = [](const Extents& extents) { return Value(ValueView(extents)); };
  Query query{"gpu::Conv<" + std::string(spelling(site.productType(kInput))) + '>',
              {{"batch", input[0]},
               {"field", list(spatialPart(input))},
               {"kernel", list(spatialPart(weight))},
               {"stride", list(geometry.stride)},
               {"paddingLower", list(geometry.paddingLower)},
               {"paddingUpper", list(geometry.paddingUpper)},
               {"inChannels", input[1]},
               {"outChannels", geometry.outChannels},
               {"groups", geometry.groups}}};
  if (volumeOf(geometry.dilation) != 1) {
    query.fields.emplace_back("dilation", list(geometry.dilation));
  }
  if (volumeOf(geometry.inputDilation) != 1) {
    query.fields.emplace_back("inputDilation", list(geometry.inputDilation));
  }
  if (!call.hasValues()) {
    query.assumption = "it has no strides or padding, so those of each convolution are inferred "
                       "from the shape that the next operator reads";
  }
  return query;
}

} // namespace vcost::calibration::trace
