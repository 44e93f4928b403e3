// Python's objects as the library's values.

#include "core/text.hpp"
#include "io/field_reader.hpp"
#include "native.hpp"

#include <fmt/core.h>

#include <cmath>

namespace vcost::python {
namespace {

/// One that does not fit in 64 bits is a Real, which no count accepts.
ValueView integerOf(py::handle integer) {
  int overflow = 0;
  const std::int64_t small = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) {
    return small;
  }
  const auto bits = integer.attr("bit_length")().cast<std::size_t>();
  if (overflow > 0 && bits <= 64) {
    return integer.cast<std::uint64_t>();
  }
  return ValueView::ofReal(bits < 1024 ? integer.cast<double>() : overflow * HUGE_VAL);
}

/// The numbers or lists that a NumPy object holds. Null for any other, and for a `longdouble`,
/// which gives itself.
py::object plainFormOf(py::handle object) {
  if (PyDict_CheckExact(object.ptr()) || !py::hasattr(object, "tolist")) {
    return {};
  }
  py::object plain = object.attr("tolist")();
  return PyLong_CheckExact(plain.ptr()) || !py::hasattr(plain, "tolist") ? plain : py::object();
}

void addObject(io::JsonBuilder& document, std::string_view key, py::handle object);

void addMembers(io::JsonBuilder& document, py::handle mapping) {
  document.beginObject();
  for (const py::handle name : mapping) {
    const std::string key = textOf(py::str(name));
    addObject(document.key(key), key, mapping[name]);
  }
  document.endObject();
}

void addObject(io::JsonBuilder& document, std::string_view key, py::handle object) {
  if (object.is_none()) {
    document.scalar({});
  } else if (py::isinstance<py::bool_>(object)) {
    document.scalar(object.cast<bool>());
  } else if (py::isinstance<py::int_>(object)) {
    document.scalar(integerOf(object));
  } else if (py::isinstance<py::float_>(object)) {
    document.scalar(PyFloat_AsDouble(object.ptr()));
  } else if (py::isinstance<py::str>(object)) {
    document.text(textOf(object));
  } else if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()) ||
             PyRange_Check(object.ptr())) {
    document.beginArray();
    for (const py::handle element : object) {
      addObject(document, key, element);
    }
    document.endArray();
  } else if (const py::object plain = plainFormOf(object)) {
    addObject(document, key, plain);
  } else if (py::hasattr(object, "keys")) {
    addMembers(document, object);
  } else if (py::hasattr(object, "__float__")) {
    document.scalar(object.cast<double>());
  } else {
    throw Error(ErrorCode::BadInput,
                fmt::format("{} holds a value of type {}, which is no number, text or list",
                            inQuotes(key), Py_TYPE(object.ptr())->tp_name),
                key);
  }
}

} // namespace

std::string textOf(py::handle text) {
  Py_ssize_t size = 0;
  if (const char* const valid = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
    return {valid, static_cast<std::size_t>(size)};
  }
  PyErr_Clear();
  return text.attr("encode")("utf-8", "replace").cast<std::string>();
}

io::JsonBuilder toDocument(std::string_view key, py::handle object) {
  io::JsonBuilder document;
  addObject(document.key(key), key, object);
  return document;
}

Value toValue(std::string_view field, py::handle object) {
  if (PyLong_CheckExact(object.ptr())) {
    return Value(integerOf(object));
  }
  try {
    return io::readValue(field, toDocument(field, object).root());
  } catch (const Error& error) {
    throw Error(error.code() == ErrorCode::BadInput ? ErrorCode::BadField : error.code(),
                error.what(), field);
  }
}

Fields toFields(const NamedObjects& values, const NamedObjects& layouts) {
  Fields fields;
  fields.reserve(values.size());
  for (const auto& [name, value] : values) {
    fields.emplace_back(name, toValue(name, value));
  }
  for (const auto& [name, levels] : layouts) {
    io::readLayouts(toDocument(name, levels).root(), fields);
  }
  return fields;
}

} // namespace vcost::python
