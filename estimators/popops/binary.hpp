#pragma once

// The formula is in a header so that the benchmarks can call it without the registry.

#include "popops/binary_loops.hpp"
#include "popops/elementwise.hpp"

namespace vcost::popops {

[[nodiscard]] inline Pass binaryPass(const IpuTarget& ipu, BinaryOp op, Type type, bool inPlace) {
  // Interleaved memory lets a load and the store share a cycle.
  const Count vectorAccess = inPlace && ipu.assumeInterleavedMemory ? 1 : 2;
  return passOf(kBinaryLoops.find(op, type, inPlace), ipu, type, vectorAccess);
}

[[nodiscard]] inline SharedWork binaryWork(const IpuTarget& ipu, BinaryOp op, Type type,
                                           bool inPlace, Count elements) {
  const Count outOfPlaceSetup = type == Type::Float ? 29 : 26;
  return {.setup = inPlace ? 58 : outOfPlaceSetup,
          .loop = binaryPass(ipu, op, type, inPlace).cyclesForShare(elements, ipu.workerContexts)};
}

} // namespace vcost::popops
