#include "vcost/builtin.hpp"

#include "vcost/modules/poplin.hpp"
#include "vcost/modules/popnn.hpp"
#include "vcost/modules/popops.hpp"
#include "vcost/modules/poprand.hpp"

namespace vcost {

Registry builtinRegistry() {
  Registry registry;
  popops::addEstimators(registry);
  popnn::addEstimators(registry);
  poplin::addEstimators(registry);
  poprand::addEstimators(registry);
  return registry;
}

} // namespace vcost
