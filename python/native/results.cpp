#include "results.hpp"

#include "commands/spellers.hpp"
#include "gil.hpp"

namespace vcost::python {
namespace {

/// These live as long as the interpreter, so they are never released.
struct ResultParts {
  static py::handle interned(std::string_view text) {
    return PyUnicode_InternFromString(std::string(text).c_str());
  }
  static py::handle imported(const char* module, const char* name) {
    return py::object(py::module_::import(module).attr(name)).release();
  }

  py::handle type = imported("vcost._result", "Result");
  py::handle warning = imported("vcost._error", "EstimateWarning");
  py::handle vertex = interned("vertex");
  py::handle module = interned("module");
  py::handle cycles = interned("cycles");
  py::handle flops = interned("flops");
  py::handle seconds = interned("seconds");
  py::handle runsOn = interned("runs_on");
  py::handle fidelity = interned("fidelity");
  py::handle members = [&] {
    py::dict blank;
    for (const py::handle key : {vertex, module, cycles, flops, seconds, runsOn, fidelity}) {
      blank[key] = py::none();
    }
    return blank.release();
  }();
};

const ResultParts& resultParts() {
  static const ResultParts kParts;
  return kParts;
}

void setMember(py::handle members, py::handle key, const py::object& value) {
  if (PyDict_SetItem(members.ptr(), key.ptr(), value.ptr()) != 0) {
    throw py::error_already_set();
  }
}

} // namespace

void prepareResults() { static_cast<void>(resultParts()); }

ResultMaker::ResultMaker(const VertexType& vertex)
    : runsOn_(vertex.runsOn()), fidelity_(vertex.family().fidelity),
      usual_(owned(PyDict_Copy(resultParts().members.ptr()))) {
  const ResultParts& parts = resultParts();
  setMember(usual_, parts.vertex, py::str(vertex.name()));
  setMember(usual_, parts.module, py::str(vertex.module()));
  setMember(usual_, parts.runsOn, py::str(spelling(runsOn_)));
  setMember(usual_, parts.fidelity, py::str(spelling(fidelity_)));
}

py::object ResultMaker::operator()(const Result& result, const Target& target) const {
  const ResultParts& parts = resultParts();
  const py::object members = owned(PyDict_Copy(usual_.ptr()));
  setMember(members, parts.cycles, py::int_(result.cycles));
  setMember(members, parts.flops, py::int_(result.flops));
  setMember(members, parts.seconds, py::float_(result.seconds(target)));
  if (result.runsOn != runsOn_) {
    setMember(members, parts.runsOn, py::str(spelling(result.runsOn)));
  }
  if (result.fidelity != fidelity_) {
    setMember(members, parts.fidelity, py::str(spelling(result.fidelity)));
  }
  // The `__init__` of a frozen dataclass would take a microsecond to set the same members.
  auto* const type = reinterpret_cast<PyTypeObject*>(parts.type.ptr());
  py::object made = owned(type->tp_alloc(type, 0));
  if (PyObject_GenericSetDict(made.ptr(), members.ptr(), nullptr) != 0) {
    throw py::error_already_set();
  }
  return made;
}

void warnAbout(const VertexType& vertex, const std::vector<std::string>& warnings, int level) {
  PyObject* const category = resultParts().warning.ptr();
  for (const std::string& warning : warnings) {
    const std::string text = vertex.name() + ": " + warning;
    if (sleepingAtExit([&] { return PyErr_WarnEx(category, text.c_str(), level); }) != 0) {
      throw py::error_already_set();
    }
  }
}

void raiseInPython(const Error& error) {
  const py::object raised = callPython(
      py::module_::import("vcost._error").attr("from_native"),
      py::make_tuple(spelling(error.code()), py::bytes(error.text(commands::spellAsPython)),
                     py::bytes(error.field())));
  if (raised) {
    PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
  }
}

} // namespace vcost::python
