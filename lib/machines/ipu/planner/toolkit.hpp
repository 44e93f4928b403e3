#pragma once

#include "core/methods.hpp"
#include "machines/ipu/planner/convolution.hpp"

#include <optional>
#include <string>
#include <vector>

namespace vcost::planner {

/// A vertex that is bound for the search, and remembers enough to be placed in a program.
struct Kernel {
  Kernel(const Registry& registry, const Target& target, std::string_view name,
         std::vector<std::string> varyingFields, Fields fixedFields = {});

  template <typename... Each> [[nodiscard]] Result estimate(const Each&... values) const {
    return bound(values...);
  }

  template <typename... Each> [[nodiscard]] Fields fields(const Each&... values) const {
    Fields all = fixed;
    std::size_t next = 0;
    (all.emplace_back(varying[next++], values), ...);
    return all;
  }

  std::string vertex;
  std::vector<std::string> varying;
  Fields fixed;
  BoundEstimator bound;
};

/// One variant of a declared method, ready to price blocks.
struct Convolver : Kernel {
  Convolver(const Registry& registry, const Target& target, std::string_view name,
            Declared<Method> source, Method::Variant chosen);

  /// A partition names its convolver by these two.
  [[nodiscard]] bool isNamed(std::string_view name, Count inChannelGrain) const {
    return vertex == name && variant.grains.inChannels == inChannelGrain;
  }
  [[nodiscard]] bool suits(const Shape& shape) const;
  [[nodiscard]] Count copies(const Method::Block& block) const;
  [[nodiscard]] Result estimate(const Method::Block& block) const;
  [[nodiscard]] Fields fields(const Method::Block& block) const;

  Declared<Method> method;
  Method::Variant variant;
};

/// The vertices that a target can run for some types.
struct Toolkit {
  Toolkit(const Registry& registry, const Target& target, Types types);

  /// Those with the highest peak first, so that the search soon has a plan to beat.
  std::vector<Convolver> convolvers;
  /// Multiply-accumulates in a cycle of one tile: of its conv units, or of a faster method.
  Count peakMacs;
  Kernel reduceToPartials;
  Kernel reduceToOutput;
  Kernel addPartials;
  Kernel addOutput;
  std::optional<Kernel> cast;
};

} // namespace vcost::planner
