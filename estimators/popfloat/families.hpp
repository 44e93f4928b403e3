#pragma once

// A gfloat is a floating-point format of the user's design: any number of exponent and mantissa
// bits that fits in a half or a float. It is either kept in one of those, or packed into 8 or 16
// bits.

#include "vcost/registry.hpp"

#include <cstdint>

namespace vcost::popfloat {

void addPacking(Registry& registry);
void addParameters(Registry& registry);
void addRounding(Registry& registry);

/// A pass over a vector, as PopLibs prices it.
struct CastLoop {
  Count setup;
  Count perVector;
  Count lanes;

  [[nodiscard]] constexpr Count cycles(Count elements) const {
    return setup + perVector * ceilDiv(elements, lanes);
  }
};

inline constexpr Count kHalfLanes = 4;
inline constexpr Count kFloatLanes = 2;

/// Completes the declaration of a cast from `in` to `out` whose estimator is a CastLoop.
[[nodiscard]] Family modelledCast(Family family);

enum class Output : std::uint8_t { Separate, InPlace };

/// Completes that of a cast to which PopLibs gives one cycle.
[[nodiscard]] Family unmodelledCast(Family family, Output output = Output::Separate);

} // namespace vcost::popfloat
