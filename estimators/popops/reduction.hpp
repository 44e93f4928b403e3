#pragma once

// What the reduction kernels share. The continuous one is here too, so that the benchmarks can call
// it without the registry.

#include "common/loops.hpp"
#include "vcost/estimate.hpp"

#include <array>
#include <cstdint>
#include <string_view>

namespace vcost::popops {

enum class ReduceOp : std::uint8_t { Add, SquareAdd, LogAdd, Mul, Max, Min, And, Or };

[[nodiscard]] constexpr std::string_view spelling(ReduceOp op) {
  constexpr std::array<std::string_view, 8> kNames{
      "popops::ReduceAdd", "popops::ReduceSquareAdd", "popops::ReduceLogAdd", "popops::ReduceMul",
      "popops::ReduceMax", "popops::ReduceMin",       "popops::ReduceAnd",    "popops::ReduceOr"};
  return kNames.at(static_cast<std::size_t>(op));
}

/// The template arguments that all reductions have.
struct Reduction {
  ReduceOp op;
  Type partialsType;
  Type outType;
  bool isUpdate; ///< The output's old value is one more operand.

  [[nodiscard]] constexpr bool usesAccumulators() const {
    return op == ReduceOp::Add || op == ReduceOp::SquareAdd;
  }

  /// Partials that the accumulators take at once. Integers have no accumulators.
  [[nodiscard]] constexpr Count accumulatorWidth() const {
    if (partialsType == Type::Half) {
      return 8;
    }
    return partialsType == Type::Float ? 4 : 1;
  }

  /// Partials that one operation takes.
  [[nodiscard]] Count opWidth(const IpuTarget& ipu) const {
    return usesAccumulators() ? accumulatorWidth() : ipu.vectorWidth(partialsType);
  }

  /// How many of `width` partials arrive in one cycle.
  [[nodiscard]] Count loadedAtOnce(const IpuTarget& ipu, Count width) const {
    const Count banks = ipu.assumeInterleavedMemory ? 2 : 1;
    return min(width, banks * (ipu.dataPathWidth / 8 / sizeOf(partialsType)));
  }

  /// One instruction, but for a log-add in compiled code.
  [[nodiscard]] constexpr Count cyclesPerOp() const { return op == ReduceOp::LogAdd ? 20 : 1; }

  /// The flops of `outputs` results from `partials` values each.
  [[nodiscard]] constexpr Count flops(Count outputs, Count partials) const {
    const Count perOp = op == ReduceOp::LogAdd ? 6 : 1 + ipu::when(op == ReduceOp::SquareAdd, 1);
    return ipu::flopsIfFloating(outType, perOp) * outputs * (isUpdate ? partials : partials - 1);
  }
};

/// Each output reduces the next `partials` elements of one vector.
[[nodiscard]] inline Estimate continuousReduce(const IpuTarget& ipu, Reduction reduction,
                                               Count outputsM1, Count partials) {
  const Count width = reduction.op == ReduceOp::LogAdd ? 1 : reduction.accumulatorWidth();
  const Count setup = 17 + ipu::when(reduction.isUpdate, 1) + ipu::when(partials % 2 != 0, 2);
  const Count perOutput =
      12 + reduction.cyclesPerOp() * (partials / reduction.loadedAtOnce(ipu, width));
  return {.cycles = setup + outputsM1 * perOutput, .flops = reduction.flops(outputsM1, partials)};
}

} // namespace vcost::popops
