#include "machines/kernels/kernel.hpp"

namespace vcost::model {

std::string vertexName(std::string_view family, std::string_view op, Element element) {
  std::string name(family);
  name.append(1, '<').append(op).append(op.empty() ? 0 : 1, ',').append(spelling(element));
  name += '>';
  return name;
}

void retime(Launch& launch, const planner::Phases& phases) {
  if (launch.cycles() != 0) {
    launch.factor *= static_cast<double>(phases.total()) / static_cast<double>(launch.cycles());
  }
  launch.phases = phases;
}

void lengthen(Launch& launch, const planner::Phases& more) {
  planner::Phases longer = launch.phases;
  retime(launch, longer += more);
}

} // namespace vcost::model
