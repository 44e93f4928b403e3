#pragma once

#include "machines/machine.hpp"

#include <boost/container/static_vector.hpp>

#include <string>

namespace vcost::model {

/// What a kernel does beside its own operation.
struct Extra {
  Count bytes = 0;
  Count flops = 0;     ///< Plain element-wise operations.
  Count functions = 0; ///< Transcendental ones.
};

/// Elements whose width a field states. An estimator that lacks it takes the `usual` one.
struct Width {
  std::string_view field;
  Count elements;
  unsigned bits;
  unsigned usual;
};

/// One kernel, as a query of one of the vertices that a kind of machine may have.
struct Kernel {
  /// Without the kind: "Matmul<f16>".
  std::string vertex;
  /// All that is known of it. An estimator is given only those that it takes.
  Fields fields{};
  /// What a roofline needs.
  Element element = Element::F16;
  Count flops = 0;
  Count bytes = 0; ///< With the extra ones.
  Extra extra{};
  /// How many of its flops one multiplication can stand for, as in Winograd's method.
  Count shortcut = 1;
  boost::container::static_vector<Width, 3> widths{};
};

/// These change the time of a launch, and keep its factor true.
void retime(Launch& launch, const planner::Phases& phases);
void lengthen(Launch& launch, const planner::Phases& more);

/// "Map<tanh,f16>"
[[nodiscard]] std::string vertexName(std::string_view family, std::string_view op, Element element);
[[nodiscard]] inline std::string vertexName(std::string_view family, Element element) {
  return vertexName(family, "", element);
}

} // namespace vcost::model
