#include "c/handles.hpp"
#include "vcost/builtin.hpp"
#include "vcost/fit.hpp"
#include "vcost/plugin.hpp"

using namespace vcost::c;

const char* vcostVersion() { return VCOST_VERSION; }

VcostError* vcostRegistryCreate(VcostRegistry** registry) {
  return making(registry, "registry", [] { return new VcostRegistry{vcost::builtinRegistry()}; });
}

void vcostRegistryFree(VcostRegistry* registry) { delete registry; }

VcostError* vcostRegistryLoadPlugin(VcostRegistry* registry, const char* path) {
  return guarded([&] { vcost::loadPlugin(need(registry, "registry"), textOf(path, "path")); });
}

VcostError* vcostRegistryLoadEstimators(VcostRegistry* registry, const char* path) {
  return guarded(
      [&] { vcost::fit::loadEstimators(need(registry, "registry"), textOf(path, "path")); });
}
