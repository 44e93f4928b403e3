#pragma once

// vcost._native: the least that Python needs of the library. The API is in vcost/*.py.
//
// A Registry here is never changed, only copied with additions, so any thread may query one.

#include "vcost/registry.hpp"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>
#include <utility>
#include <vector>

namespace vcost::python {

namespace py = pybind11;

/// Names, each with a value or with layouts, spelled as on the command line.
using Assignments = std::vector<std::pair<std::string, std::string>>;

[[nodiscard]] Fields toFields(const Assignments& values, const Assignments& layouts);
/// The members of a vcost.Result that follow its vertex and module.
[[nodiscard]] py::tuple figures(const Result& result, const Target& target);

void defineTarget(py::module_& module);
void defineRegistry(py::class_<Registry>& registry, py::module_& module);
void defineFunctions(py::class_<Registry>& registry, py::module_& module);
void defineBound(py::class_<Registry>& registry, py::module_& module);

} // namespace vcost::python
