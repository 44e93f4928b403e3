#pragma once

// Every pass of every problem is one general convolution.

#include "vcost/error.hpp"
#include "vcost/method.hpp"
#include "vcost/planner.hpp"

#include <boost/container/static_vector.hpp>

namespace vcost::planner {

inline constexpr std::size_t kMostDims = 3;

using Dim = Method::Dim;
using Shape = Method::Shape;

/// Of `outputs` consecutive outputs, those that one weight contributes to. The vertices skip the
/// rest, where it would meet an inserted zero, and it meets no stored input twice.
[[nodiscard]] inline Count positionsAlong(const Dim& dim, Count outputs) {
  return min(ceilDiv(outputs, dim.inputDilation), dim.in);
}

/// The stored inputs that `outputs` consecutive outputs read through `taps` consecutive weights.
[[nodiscard]] inline Count inputsAlong(const Dim& dim, Count outputs, Count taps) {
  const Count span = (outputs - 1) * dim.stride + (taps - 1) * dim.kernelDilation + 1;
  return min(min(dim.in, outputs * taps), ceilDiv(span, dim.inputDilation));
}

[[nodiscard]] Count inputElementsOf(const Shape& shape);
[[nodiscard]] Count outputElementsOf(const Shape& shape);

/// A pass after its dimensions are folded, expanded and flattened, and its operands perhaps
/// swapped. The input of `shape` streams through the vertex, and its weights stay put.
struct Arrangement {
  Shape shape;
  std::vector<std::uint64_t> expandedDims{};
  bool folded = false;
  bool swapped = false;
  /// What expanding the input writes, and what spreading the output among its zeros does.
  Count expandedElements{};
  Count scatteredElements{};
};

struct Types {
  Type input;
  Type partials;
  Type output;
};

struct PassProblem {
  Pass pass;
  std::vector<Arrangement> arrangements;
  Types types;
  /// The problem's multiply-accumulates, less any on padding that this pass can skip.
  Count macs;
  bool accumulates = false;
  Count inputElements{}; ///< As stored, before any expansion.
  /// The operands are stored as the forward pass wants them, so the other passes transpose.
  boost::container::static_vector<Count, 2> transposedElements{};
  /// What is copied if the input channels are not whole grains. For the forward pass it is nothing,
  /// as its operands are stored padded.
  Count paddedElements{};
  /// Whether the result is added to weights that are stored padded.
  bool updatesPaddedWeights = false;
};

/// The error for a bad key of a problem or of a partition.
[[nodiscard]] Error problemError(std::string_view key, std::string_view problem);
[[noreturn]] void rejectProblem(std::string_view key, std::string_view problem);

/// Throws BadInput unless the target can multiply these.
[[nodiscard]] Types typesOf(Type input, std::optional<Type> partialsType, const Target& target);

/// The target's key for the conv units that take these types.
[[nodiscard]] std::string_view convUnitsKey(const Types& types);

/// Checks the problem, and returns its passes in order.
[[nodiscard]] std::vector<PassProblem> passesOf(const Problem& problem, const Target& target);

} // namespace vcost::planner
