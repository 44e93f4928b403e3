#include "vcost/builtin.hpp"

#include "vcost/modules/gpu.hpp"
#include "vcost/modules/popfloat.hpp"
#include "vcost/modules/poplin.hpp"
#include "vcost/modules/popnn.hpp"
#include "vcost/modules/popops.hpp"
#include "vcost/modules/poprand.hpp"
#include "vcost/modules/popsparse.hpp"
#include "vcost/modules/systolic.hpp"
#include "vcost/roofline.hpp"

namespace vcost {

Registry builtinRegistry(const xla::Profiles& profiles) {
  Registry registry;
  popops::addEstimators(registry);
  popnn::addEstimators(registry);
  poplin::addEstimators(registry);
  poprand::addEstimators(registry);
  popsparse::addEstimators(registry);
  popfloat::addEstimators(registry);
  systolic::addEstimators(registry);
  gpu::addEstimators(registry);
  xla::addEstimators(registry, profiles);
  addRoofline(registry);
  return registry;
}

} // namespace vcost
