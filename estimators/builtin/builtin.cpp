#include "vcost/builtin.hpp"

#include "vcost/fit.hpp"
#include "vcost/modules/gpu.hpp"
#include "vcost/modules/popfloat.hpp"
#include "vcost/modules/poplin.hpp"
#include "vcost/modules/popnn.hpp"
#include "vcost/modules/popops.hpp"
#include "vcost/modules/poprand.hpp"
#include "vcost/modules/popsparse.hpp"
#include "vcost/modules/systolic.hpp"
#include "vcost/roofline.hpp"

#include <array>
#include <string_view>
#include <utility>

namespace vcost {
namespace {

/// The modules that are only data, by name.
constexpr auto kEstimatorFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "estimator_files.inc"
});

} // namespace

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
  for (const auto& file : kEstimatorFiles) {
    registry.addModule(file.first, Generation{4},
                       [&](Registry& module) { fit::addEmbeddedEstimators(module, file.second); });
  }
  return registry;
}

} // namespace vcost
