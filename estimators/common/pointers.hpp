#pragma once

#include "vcost/count.hpp"
#include "vcost/layout.hpp"

#include <array>
#include <cstdint>

namespace vcost::ipu {

/// In the order of Layout: OnePtr, Span, ShortSpan, ScaledPtr32, 64 and 128, DeltaNElements,
/// DeltaN.
inline constexpr std::array<std::uint8_t, 8> kUnpackCycles{0, 0, 2, 2, 1, 1, 5, 2};

/// Instructions that turn a stored pointer into an address.
[[nodiscard]] constexpr Count unpackCycles(Layout layout) {
  return kUnpackCycles[static_cast<std::size_t>(layout)];
}

} // namespace vcost::ipu
