#include "commands/spellers.hpp"
#include "gil.hpp"
#include "native.hpp"
#include "vcost/error.hpp"

namespace vcost::python {
namespace {

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    const py::object raised = callPython(
        py::module_::import("vcost._error").attr("from_native"),
        py::make_tuple(spelling(error.code()), py::bytes(error.text(commands::spellAsPython)),
                       py::bytes(error.field())));
    if (raised) {
      PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
    }
  }
}

} // namespace

py::tuple figures(const Result& result, const Target& target) {
  return py::make_tuple(result.cycles, result.flops, result.seconds(target),
                        spelling(result.runsOn), spelling(result.fidelity));
}

// NOLINTNEXTLINE(misc-*, readability-*): pybind11's own code
PYBIND11_MODULE(_native, module) {
  py::register_local_exception_translator(translate);
  py::class_<Registry> registry(module, "Registry");
  defineTarget(module);
  defineRegistry(registry, module);
  defineQueries(registry);
  definePlanning(registry);
  defineFunctions(registry, module);
  defineOperators(registry);
  defineDrafts(module);
  defineModel(module);
  defineBound(registry, module);
  defineMeasuring(registry);
  module.attr("version") = VCOST_VERSION;
}

} // namespace vcost::python
