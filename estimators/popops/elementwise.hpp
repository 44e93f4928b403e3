#pragma once

// What the unary, binary and scalar-broadcast vertices share.

#include "common/loops.hpp"
#include "vcost/registry.hpp"

namespace vcost::popops {

/// Tile cycles to start the workers of a 1-D vertex and to wait for them.
inline constexpr Count kOpSupervisorCycles = 11;

/// The phases of a vertex that runs on all workers.
struct SharedWork {
  Count supervisor = kOpSupervisorCycles;
  Count setup; ///< Of each worker.
  Count loop;  ///< Of the busiest worker.

  [[nodiscard]] Count cycles(const Vertex& v, const IpuTarget& ipu) const {
    Count total = v.part("supervisor", supervisor);
    total += v.part("worker setup", ipu.workerContexts * setup);
    return total + v.part("inner loop", ipu.workerContexts * loop);
  }
};

template <typename Op> [[nodiscard]] constexpr Count flopsOf(Op op, Type type, Count elements) {
  return elements * ipu::flopsIfFloating(type, flopsPerElement(op));
}

/// Each completes the declaration of an out-of-place family, or derives its in-place twin, and adds
/// it. The first field is the operand that sets the size; the parameters default to op and type.
void addOverVector(Registry& registry, bool inPlace, Family family);
void addOverRows(Registry& registry, bool inPlace, Family family);

/// The operand that sets the size of a 1-D vertex, and that of a 2-D one.
[[nodiscard]] FieldSpec vectorOperand(std::string_view edge);
[[nodiscard]] FieldSpec rowsOperand(std::string_view edge);

/// The optional field of the vertices that may round a float scale to half.
[[nodiscard]] FieldSpec scaleTolerance();

} // namespace vcost::popops
