#pragma once

#include "vcost/kind.hpp"

#include <array>
#include <cstdint>

namespace vcost::systolic {

/// The types that a cell multiplies, one product a cycle.
inline constexpr std::array kCellTypes{Element::S8,   Element::F8,  Element::S16,  Element::F16,
                                       Element::Bf16, Element::S32, Element::Tf32, Element::F32};

/// Which matrix of a product stays in the cells while the others pass through.
enum class Dataflow : std::uint8_t { WeightStationary, OutputStationary, InputStationary };

/// The keys of a systolic target, as `Target::view` keeps them.
struct Array {
  /// Throws WrongTarget for another kind of machine.
  explicit Array(const Target& target);

  Count rows;
  Count columns;
  Dataflow dataflow = Dataflow::WeightStationary;
  double cyclesPerByte = 0; ///< Zero if the target sets no bandwidth.
  Count launchCycles;
};

[[nodiscard]] MachineKind kind();

} // namespace vcost::systolic
