#pragma once

// Every pass of every problem is one general convolution.

#include "vcost/planner.hpp"

#include <boost/container/static_vector.hpp>

namespace vcost::planner {

inline constexpr std::size_t kMostDims = 3;

template <typename T> using PerDim = boost::container::static_vector<T, kMostDims>;

struct Dim {
  Count in; ///< Stored elements: without padding or inserted zeros.
  Count out;
  Count kernel;
  Count stride;
  Count kernelDilation;
  Count inputDilation;
  /// The most outputs that one weight contributes to. A gradient is computed only where the forward
  /// pass read, however much padding that takes.
  Count reach{};

  /// Of `outputs` consecutive outputs, those that one weight contributes to. The vertices skip the
  /// rest, where it would meet an inserted zero.
  [[nodiscard]] Count positionsFor(Count outputs) const {
    return min(ceilDiv(outputs, inputDilation), reach);
  }

  /// The stored inputs that `outputs` consecutive outputs read through `taps` consecutive weights.
  [[nodiscard]] Count inputsFor(Count outputs, Count taps) const {
    const Count span = (outputs - 1) * stride + (taps - 1) * kernelDilation + 1;
    return min(min(in, outputs * taps), ceilDiv(span, inputDilation));
  }
};

/// Channels are those of one group.
struct Shape {
  Count groups;
  Count rows;
  Count inChannels;
  Count outChannels;
  PerDim<Dim> dims{};

  [[nodiscard]] Count inputElements() const;
  [[nodiscard]] Count weightElements() const;
  [[nodiscard]] Count outputElements() const;
};

struct Types {
  Type input;
  Type partials;
  Type output;
};

struct PassProblem {
  Pass pass;
  Shape shape;
  Types types;
  bool accumulates;
  /// The operands are stored as the forward pass wants them, so the other passes transpose.
  boost::container::static_vector<Count, 2> transposedElements;
  /// The forward pass's multiply-accumulates, which the other passes have too.
  Count macs;
};

[[noreturn]] void rejectProblem(std::string_view key, std::string_view problem);

/// Checks the problem, and returns its passes in order.
[[nodiscard]] std::vector<PassProblem> passesOf(const Problem& problem, const Target& target);

} // namespace vcost::planner
