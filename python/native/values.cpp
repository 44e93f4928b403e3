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
  } else if (py::hasattr(object, "keys") && !py::hasattr(object, "tolist")) {
    addMembers(document, object);
  } else if (const py::object plain =
                 py::hasattr(object, "tolist") ? object.attr("tolist")() : py::object();
             plain && !py::hasattr(plain, "tolist")) {
    addObject(document, key, plain);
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
