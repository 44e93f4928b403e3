#pragma once

#include "machines/ipu/planner/convolution.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::planner {

/// A vertex that is bound for the search, and remembers enough to be placed in a program.
struct Kernel {
  Kernel(const Registry& registry, const Target& target, std::string_view name,
         std::vector<std::string> varyingFields, Fields fixedFields = {});

  std::string vertex;
  std::vector<std::string> varying;
  Fields fixed;
  BoundEstimator bound;
};

enum class MethodKind : std::uint8_t {
  Amp1x1,
  AmpNx1,
  Slic,
  HorizontalMac,
  VerticalMac,
  OuterProduct
};

/// A vertex that forms partial sums, and the multiples in which it takes its work.
struct Method {
  MethodKind kind;
  Kernel kernel;
  /// The most that its units can do on one tile.
  Count macsPerCycle;
  Count groupGrain = 1;
  Count inGrain = 1;
  Count outGrain = 1;
  Count slicStride = 1;

  [[nodiscard]] bool suits(const Shape& shape) const;
};

/// The vertices that a target can run for some types, the fastest methods first.
struct Toolkit {
  Toolkit(const Registry& registry, const Target& target, Types types);

  std::vector<Method> methods;
  Kernel reduceToPartials;
  Kernel reduceToOutput;
  Kernel addPartials;
  Kernel addOutput;
  std::optional<Kernel> cast;
};

} // namespace vcost::planner
