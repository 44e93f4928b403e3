#pragma once

#include "vcost/count.hpp"
#include "vcost/layout.hpp"

namespace vcost::ipu {

/// Instructions that turn a stored pointer into an address.
[[nodiscard]] constexpr Count unpackCycles(Layout layout) {
  switch (layout) {
  case Layout::OnePtr:
  case Layout::Span:
    return 0;
  case Layout::ScaledPtr64:
  case Layout::ScaledPtr128:
    return 1;
  case Layout::ShortSpan:
  case Layout::ScaledPtr32:
  case Layout::DeltaN:
    return 2;
  case Layout::DeltaNElements:
    break;
  }
  return 5;
}

} // namespace vcost::ipu
