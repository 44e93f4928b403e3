#pragma once

#include "vcost/argument.hpp"
#include "vcost/target.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace vcost::popops {

/// One pass of the inner loop of an element-wise operation. Where the time depends on the data, as
/// for a sine or an integer division, it is an average.
struct OpLoop {
  std::uint16_t cycles = 0;
  std::uint16_t elements = 0; ///< Zero for one vector of the target.

  /// If so, `cycles` is the arithmetic alone, and each kernel adds its own loads and stores.
  [[nodiscard]] constexpr bool isVectorised() const { return elements == 0; }
};

[[nodiscard]] constexpr OpLoop perVector(std::uint16_t cycles) { return {.cycles = cycles}; }

/// An inner loop on a given target, loads and stores included.
struct Pass {
  Count cycles;
  Count elements;

  [[nodiscard]] constexpr Count cyclesFor(Count size) const {
    return cycles * ceilDiv(size, elements);
  }
  /// What the busiest of `workers` spends on its share of `size` elements.
  [[nodiscard]] constexpr Count cyclesForShare(Count size, Count workers) const {
    return cycles * ceilDiv(size, workers * elements);
  }
  /// As `cyclesFor`, but rounded as PopLibs rounds some loops: it pads the size and multiplies
  /// before it divides, which charges up to a pass too much.
  [[nodiscard]] constexpr Count paddedCyclesFor(Count size) const {
    return cycles * (size + elements - 1) / elements;
  }
};

/// `vectorAccess` is what the kernel spends on moving one vector's operands and results.
[[nodiscard]] inline Pass passOf(OpLoop loop, const IpuTarget& ipu, Type type, Count vectorAccess) {
  return loop.isVectorised() ? Pass{loop.cycles + vectorAccess, ipu.vectorWidth(type)}
                             : Pass{loop.cycles, loop.elements};
}

/// The inner loop of each operation on each type, laid out at compile time for direct look-up.
template <typename Op, std::size_t OpCount> class LoopTable {
public:
  struct Row {
    Op op;
    std::initializer_list<Type> types;
    OpLoop loop;
    OpLoop inPlaceLoop = loop;
  };

  constexpr LoopTable(std::initializer_list<Row> rows) {
    for (const Row& row : rows) {
      for (const Type type : row.types) {
        loops_.at(indexOf(row.op, type, false)) = row.loop;
        // A result can overwrite its operand only if it has the same type.
        if (!yieldsBool(row.op) || type == Type::Bool) {
          loops_.at(indexOf(row.op, type, true)) = row.inPlaceLoop;
        }
      }
    }
  }

  /// A loop of no cycles if there is no such kernel.
  [[nodiscard]] constexpr OpLoop find(Op op, Type type, bool inPlace) const {
    return loops_[indexOf(op, type, inPlace)];
  }

  /// Every (operation, type) that has a kernel.
  [[nodiscard]] Combinations combinations(bool inPlace) const {
    std::vector<Arguments> lists;
    for (std::size_t cell = 0; cell != OpCount * kTypeCount; ++cell) {
      const auto op = static_cast<Op>(cell / kTypeCount);
      const auto type = static_cast<Type>(cell % kTypeCount);
      if (find(op, type, inPlace).cycles != 0) {
        lists.push_back({op, type});
      }
    }
    return Combinations(std::move(lists));
  }

private:
  static constexpr std::size_t indexOf(Op op, Type type, bool inPlace) {
    const std::size_t cell =
        static_cast<std::size_t>(op) * kTypeCount + static_cast<std::size_t>(type);
    return 2 * cell + (inPlace ? 1 : 0);
  }

  std::array<OpLoop, 2 * OpCount * kTypeCount> loops_{};
};

} // namespace vcost::popops
