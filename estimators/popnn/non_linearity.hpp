#pragma once

// The formulas are in a header so that the benchmarks can call them without the registry.

#include "common/loops.hpp"
#include "common/pointers.hpp"
#include "vcost/estimate.hpp"

#include <array>
#include <cstdint>
#include <string_view>

namespace vcost::popnn {

enum class NonLinearity : std::uint8_t { Sigmoid, Relu, Tanh, Gelu, GeluErf, Swish };

[[nodiscard]] constexpr std::string_view spelling(NonLinearity function) {
  constexpr std::array<std::string_view, 6> kNames{
      "popnn::NonLinearityType::SIGMOID",  "popnn::NonLinearityType::RELU",
      "popnn::NonLinearityType::TANH",     "popnn::NonLinearityType::GELU",
      "popnn::NonLinearityType::GELU_ERF", "popnn::NonLinearityType::SWISH"};
  return kNames.at(static_cast<std::size_t>(function));
}

/// What applying a function costs, in the loop over vectors and outside it.
struct FunctionCost {
  Count perVector;
  Count alone;
  Count flopsPerElement;
};

/// Only GELU and swish have forward vertices here; the others are popops' unary operations.
[[nodiscard]] constexpr FunctionCost forwardCost(NonLinearity function, Type type) {
  if (function == NonLinearity::Swish) {
    return type == Type::Float ? FunctionCost{11, 6, 2} : FunctionCost{5, 3, 2};
  }
  return type == Type::Float ? FunctionCost{10, 10, 8} : FunctionCost{5, 5, 8};
}

[[nodiscard]] constexpr Count forwardRunCycles(ipu::Run run, FunctionCost cost, Type type) {
  const ipu::PipelinedLoop loop{.first = 3 + 2 * cost.alone, .next = cost.perVector};
  const ipu::Tail tail{.perWord = 2 + cost.alone, .halfWord = 3 + cost.alone};
  return loop.cycles(run.vectors) + tail.cycles(run.leftover, type);
}

inline constexpr Count kNonLinearitySupervisorCycles = 9;

[[nodiscard]] inline Estimate forward1D(const IpuTarget& ipu, Type type, NonLinearity function,
                                        bool inPlace, Count elements, Layout layout) {
  const FunctionCost cost = forwardCost(function, type);
  const Count setup = (type == Type::Float ? 23 : 24) + ipu::unpackCycles(layout) +
                      ipu::when(inPlace && function == NonLinearity::Swish, 1);
  const ipu::Run busiest =
      ipu::splitOverWorkers(elements, ipu.vectorWidth(type), ipu.workerContexts);
  return {.cycles = ipu::onAllWorkers(ipu, kNonLinearitySupervisorCycles,
                                      setup + forwardRunCycles(busiest, cost, type)),
          .flops = elements * cost.flopsPerElement};
}

[[nodiscard]] inline Estimate forward2D(const IpuTarget& ipu, Type type, NonLinearity function,
                                        bool inPlace, List rowSizes) {
  const FunctionCost cost = forwardCost(function, type);
  const Count setup = inPlace && function == NonLinearity::Swish ? 6 : 14;
  const Count perRow = type == Type::Float ? 12 : 17;
  const Count rows = ipu::sumOverRows(rowSizes, [&](Count size) {
    return perRow + forwardRunCycles(ipu::inVectors(size, ipu.vectorWidth(type)), cost, type);
  });
  return {.cycles = setup + rows, .flops = sum(rowSizes) * cost.flopsPerElement};
}

} // namespace vcost::popnn
