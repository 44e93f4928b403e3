#include "machines/ipu/planner/convolution.hpp"

#include "machines/ipu/planner/arrangement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace vcost::planner {
namespace {

constexpr std::uint64_t kLargestExtent = std::uint64_t{1} << 32;
/// Leaves room below 2^64 for padding and for cycles.
constexpr double kMostWork = 0x1p54;

Count extent(std::string_view key, std::uint64_t value, std::uint64_t least = 1) {
  if (value < least || value > kLargestExtent) {
    rejectProblem(key, fmt::format("is {}, but it must be from {} to 2^32", value, least));
  }
  return value;
}

Dim dimOf(const Convolution& conv, std::size_t d) {
  const auto along = [&](std::string_view key, const std::vector<std::uint64_t>& list,
                         std::uint64_t fallback) {
    if (!list.empty() && list.size() != conv.field.size()) {
      rejectProblem(key, fmt::format("has {} dimensions, but 'field' has {}", list.size(),
                                     conv.field.size()));
    }
    return extent(key, list.empty() ? fallback : list[d], fallback);
  };
  Dim dim{.in = along("field", conv.field, 1),
          .out = 0,
          .kernel = along("kernel", conv.kernel, 1),
          .stride = along("stride", conv.stride, 1),
          .kernelDilation = along("dilation", conv.dilation, 1),
          .inputDilation = along("inputDilation", conv.inputDilation, 1)};
  const Count dilated = extent("inputDilation", ((dim.in - 1) * dim.inputDilation + 1).value());
  const Count padded = dilated + along("paddingLower", conv.paddingLower, 0) +
                       along("paddingUpper", conv.paddingUpper, 0);
  const Count window = (dim.kernel - 1) * dim.kernelDilation + 1;
  if (window > padded) {
    rejectProblem("kernel", fmt::format("spans {} along dimension {}, but the padded field only {}",
                                        window.value(), d, padded.value()));
  }
  dim.out = (padded - window) / dim.stride + 1;
  return dim;
}

Shape shapeOf(const Matmul& matmul) {
  return {extent("groups", matmul.groups), extent("m", matmul.m), extent("k", matmul.k),
          extent("n", matmul.n)};
}

Shape shapeOf(const Convolution& conv) {
  const Count groups = extent("groups", conv.groups);
  const auto perGroup = [&](std::string_view key, std::uint64_t channels) {
    if (extent(key, channels) % groups != 0) {
      rejectProblem(key, fmt::format("is {}, which is not a multiple of 'groups' ({})", channels,
                                     conv.groups));
    }
    return channels / groups;
  };
  Shape shape{groups, extent("batch", conv.batch), perGroup("inChannels", conv.inChannels),
              perGroup("outChannels", conv.outChannels)};
  if (conv.field.empty() || conv.field.size() > kMostDims) {
    rejectProblem("field", fmt::format("has {} dimensions, but it must have 1 to {}",
                                       conv.field.size(), kMostDims));
  }
  for (std::size_t d = 0; d != conv.field.size(); ++d) {
    shape.dims.push_back(dimOf(conv, d));
  }
  return shape;
}

/// Inserted zeros are not multiplied; padding is.
Count macsOf(const Shape& shape) {
  double work =
      shape.groups.real() * shape.rows.real() * shape.inChannels.real() * shape.outChannels.real();
  for (const Dim& dim : shape.dims) {
    work *= max(dim.in, dim.out).real() * dim.kernel.real();
  }
  if (work > kMostWork) {
    throw Error(ErrorCode::Limit, "a problem may have at most 2^54 multiply-accumulates");
  }
  Count macs = shape.groups * shape.rows * shape.inChannels * shape.outChannels;
  for (const Dim& dim : shape.dims) {
    macs *= ceilDiv(dim.out * dim.kernel, dim.inputDilation);
  }
  return macs;
}

/// The output's gradient is convolved with the weights. The stride becomes a dilation of the input.
Shape backwardOf(Shape shape) {
  std::swap(shape.inChannels, shape.outChannels);
  for (Dim& dim : shape.dims) {
    std::swap(dim.in, dim.out);
    std::swap(dim.stride, dim.inputDilation);
    // Where the forward pass had one output, each weight makes a gradient of its own.
    if (dim.in == 1 && dim.kernel != 1) {
      shape.outChannels *= dim.out;
      shape.inChannels *= dim.out == 1 ? dim.kernel : 1;
      dim = {};
    }
  }
  return shape;
}

/// The input is convolved with the output's gradient, summing over the batch.
Shape updateOf(Shape shape) {
  std::swap(shape.rows, shape.inChannels);
  for (Dim& dim : shape.dims) {
    std::swap(dim.kernel, dim.out);
    std::swap(dim.stride, dim.kernelDilation);
  }
  return shape;
}

Count productAlong(const Shape& shape, Count Dim::* member) {
  Count product = shape.groups;
  for (const Dim& dim : shape.dims) {
    product *= dim.*member;
  }
  return product;
}

Count weightElementsOf(const Shape& shape) {
  return shape.inChannels * shape.outChannels * productAlong(shape, &Dim::kernel);
}

/// What the vertices multiply, before any padding to their grains.
Count executedMacsOf(const Shape& shape) {
  Count macs = shape.rows * weightElementsOf(shape);
  for (const Dim& dim : shape.dims) {
    macs *= positionsAlong(dim, dim.out);
  }
  return macs;
}

Shape shapeFor(Pass pass, const Shape& forward) {
  if (pass == Pass::Forward) {
    return forward;
  }
  return pass == Pass::Backward ? backwardOf(forward) : updateOf(forward);
}

/// A conv unit holds 64 bits of weights in each stage. Single channels are not grouped for it.
bool hasPaddedWeights(const Shape& forward, Type type, const IpuTarget& ipu) {
  const Count weightsInUnit = ipu.convUnitMaxPipelineDepth * (8 / sizeOf(type));
  return forward.inChannels != 1 && forward.inChannels % weightsInUnit != 0;
}

PassProblem passOf(Pass pass, const Shape& forward, Types types, bool accumulate,
                   const IpuTarget& ipu) {
  const Count macs = macsOf(forward); // First, as it refuses what is too large to arrange.
  const Shape shape = shapeFor(pass, forward);
  PassProblem problem{.pass = pass,
                      .arrangements = arrangementsOf(shape),
                      .types = types,
                      .macs = macs,
                      .accumulates = pass == Pass::Forward ? accumulate : pass == Pass::Update,
                      .inputElements = inputElementsOf(shape)};
  if (pass == Pass::Backward) {
    problem.transposedElements = {weightElementsOf(forward)};
    problem.paddedElements = problem.inputElements + weightElementsOf(forward);
  }
  if (pass == Pass::Update) { // Both are padded as they are transposed.
    problem.transposedElements = {inputElementsOf(forward), outputElementsOf(forward)};
    problem.updatesPaddedWeights = hasPaddedWeights(forward, types.input, ipu);
  }
  for (const Arrangement& arrangement : problem.arrangements) {
    problem.macs = min(problem.macs, executedMacsOf(arrangement.shape));
  }
  return problem;
}

} // namespace

Count inputElementsOf(const Shape& shape) {
  return shape.rows * shape.inChannels * productAlong(shape, &Dim::in);
}

Count outputElementsOf(const Shape& shape) {
  return shape.rows * shape.outChannels * productAlong(shape, &Dim::out);
}

Error problemError(std::string_view key, std::string_view problem) {
  return {ErrorCode::BadInput, fmt::format("'{}' {}", key, problem), key};
}

void rejectProblem(std::string_view key, std::string_view problem) {
  throw problemError(key, problem);
}

Types typesOf(Type input, std::optional<Type> partialsType, const Target& target) {
  if (!isFloating(input)) {
    rejectProblem("type",
                  fmt::format("is {}, but it must be half, float or quarter", spelling(input)));
  }
  const Type output = input == Type::Quarter ? Type::Half : input;
  const Type partials = partialsType.value_or(input == Type::Quarter ? output : Type::Float);
  if (partials != output && (input != Type::Half || partials != Type::Float)) {
    rejectProblem("partialsType",
                  fmt::format("is {}, but {} inputs take {} partials", spelling(partials),
                              spelling(input),
                              input == Type::Half ? "half or float" : spelling(output)));
  }
  if (input == Type::Quarter && target.ipu().convUnits(input, partials) == 0) {
    rejectProblem("type", fmt::format("is quarter, for which {} has no conv units; ipu21 has",
                                      target.name()));
  }
  return {input, partials, output};
}

std::string_view convUnitsKey(const Types& types) {
  if (types.input == Type::Half) {
    return types.partials == Type::Half ? "convUnitsHalfHalf" : "convUnitsHalfFloat";
  }
  return types.input == Type::Float ? "convUnitsFloatFloat" : "convUnitsQuarterHalf";
}

std::vector<PassProblem> passesOf(const Problem& problem, const Target& target) {
  const Shape forward =
      std::visit([](const auto& operation) { return shapeOf(operation); }, problem.operation);
  const Types types = typesOf(problem.type, problem.partialsType, target);
  if (std::isnan(problem.memoryProportion) || problem.memoryProportion < 0 ||
      problem.memoryProportion > 1) {
    rejectProblem("memoryProportion",
                  fmt::format("is {}, but it must be from 0 to 1", problem.memoryProportion));
  }
  if (problem.passes.empty()) {
    rejectProblem("passes", "is empty; give any of forward, backward and update");
  }
  std::vector<PassProblem> passes;
  for (const Pass pass : problem.passes) {
    if (std::count(problem.passes.begin(), problem.passes.end(), pass) != 1) {
      rejectProblem("passes", fmt::format("names {} twice", spelling(pass)));
    }
    passes.push_back(passOf(pass, forward, types, problem.accumulate, target.ipu()));
  }
  return passes;
}

} // namespace vcost::planner
