#include "native.hpp"
#include "results.hpp"
#include "vcost/error.hpp"

namespace vcost::python {
namespace {

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    raiseInPython(error);
  }
}

} // namespace

// NOLINTNEXTLINE(misc-*, readability-*): pybind11's own code
PYBIND11_MODULE(_native, module) {
  py::register_local_exception_translator(translate);
  prepareResults();
  py::class_<Registry> registry(module, "Registry");
  defineTarget(module);
  defineTargetFinder(module);
  defineRegistry(registry, module);
  defineQueries(registry);
  definePlanning(registry);
  defineFunctions(registry, module);
  defineOperators(registry);
  defineDrafts(module);
  defineModel(module);
  defineBound(module);
  defineMeasuring(registry);
  module.attr("version") = VCOST_VERSION;
}

} // namespace vcost::python
