#pragma once

#include "vcost/target.hpp"
#include "xla/element_type.hpp"

#include <array>
#include <cstddef>
#include <string>

namespace vcost::xla {

/// The highest rate at which a GPU multiplies matrices of one type.
struct DotPeak {
  double flopsPerSecond = 0;
  /// Says what stands in, if the target has no rate for the type; otherwise empty.
  std::string warning{};
};

/// The peaks of a GPU for every type: a view of its target.
class DotPeaks {
public:
  explicit DotPeaks(const Target& target);

  /// That of the slower operand.
  [[nodiscard]] const DotPeak& of(ElementType lhs, ElementType rhs) const;

private:
  std::array<DotPeak, static_cast<std::size_t>(ElementType::C128) + 1> byType_;
};

} // namespace vcost::xla
