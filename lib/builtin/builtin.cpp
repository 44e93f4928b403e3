#include "vcost/builtin.hpp"

#include "vcost/modules/popnn.hpp"
#include "vcost/modules/popops.hpp"

namespace vcost {

Registry builtinRegistry() {
  Registry registry;
  popops::addEstimators(registry);
  popnn::addEstimators(registry);
  return registry;
}

} // namespace vcost
