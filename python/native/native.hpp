#pragma once

// vcost._native: the least that Python needs of the library. The API is in vcost/*.py.
//
// A Registry here is never changed, only copied with additions, so any thread may query one.

#include "io/json_builder.hpp"
#include "vcost/lowering.hpp"
#include "vcost/registry.hpp"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>
#include <utility>
#include <vector>

namespace vcost::python {

namespace py = pybind11;

using NamedObjects = std::vector<std::pair<std::string, py::object>>;

/// Takes over what a function of Python's C API has made. Throws its exception if that is null.
template <typename Object = py::object> [[nodiscard]] Object owned(PyObject* made) {
  if (made == nullptr) {
    throw py::error_already_set();
  }
  return py::reinterpret_steal<Object>(made);
}

/// A str as UTF-8, with "?" for each lone surrogate.
[[nodiscard]] std::string textOf(py::handle text);
/// Numbers, texts, sequences, mappings and NumPy's forms of them. Messages call the whole `key`.
[[nodiscard]] io::JsonBuilder toDocument(std::string_view key, py::handle object);
[[nodiscard]] Value toValue(std::string_view field, py::handle object);
[[nodiscard]] Fields toFields(const NamedObjects& values, const NamedObjects& layouts);

/// `steps` are the members of those of vcost.work, each with its "class".
[[nodiscard]] model::Work readWork(io::Json steps, const model::Site& site);

/// A callback returns a vcost.Error in place of raising it, or nothing if it could not be called.
void throwIfFailure(const py::object& answer);

void defineTarget(py::module_& module);
void defineTargetFinder(py::module_& module);
void defineRegistry(py::class_<Registry>& registry, py::module_& module);
void defineQueries(py::class_<Registry>& registry);
void definePlanning(py::class_<Registry>& registry);
void defineFunctions(py::class_<Registry>& registry, py::module_& module);
void defineOperators(py::class_<Registry>& registry);
void defineDrafts(py::module_& module);
void defineModel(py::module_& module);
void defineMeasuring(py::class_<Registry>& registry);
void defineBound(py::module_& module);

} // namespace vcost::python
